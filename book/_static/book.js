// The book writes mc.embed, and the API's entry is mixcurv.embed. Sphinx's search takes this
// function in place of its own.
window.splitQuery = (query) =>
  query
    .replace(/\bmc\./g, "mixcurv.")
    .split(/[^\p{Letter}\p{Number}_]+/u)
    .filter(Boolean);

// A style sheet cannot ask how wide a picture is, so mark those that a phone would shrink too far.
const WIDE_PIXELS = 700;
window.addEventListener("load", () => {
  for (const picture of document.querySelectorAll(".bd-article :is(.cell_output, p) > img")) {
    if (picture.naturalWidth >= WIDE_PIXELS) picture.parentElement.classList.add("wide-picture");
  }
});
