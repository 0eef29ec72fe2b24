"""What a search for a signature found."""

from dataclasses import dataclass

from mixcurv._embedding import Embedding
from mixcurv.geometry import Space

_SHOWN = 12


@dataclass(frozen=True)
class Candidate:
    """One line of a leaderboard.

    Attributes
    ----------
    space : Space
        With the curvatures that it had learned when it last ran.
    score : float
        The objective's value; lower is better. Scores compare only within a stage.
    stage : {"final", "short", "sample", "glance"}
        How far it came: a long or a short fit of the whole graph, or of a sample of the nodes.
    """

    space: Space
    score: float
    stage: str


@dataclass(frozen=True)
class SignatureSearch:
    """The result of `select_signature`. Print it for the leaderboard.

    Attributes
    ----------
    embedding : Embedding
        The winner's fit.
    leaderboard : tuple of Candidate
        The winner first, then by stage and score.
    """

    embedding: Embedding
    leaderboard: tuple[Candidate, ...]

    @property
    def space(self) -> Space:
        """The chosen product, with its learned curvatures."""
        return self.embedding.space

    def __repr__(self) -> str:
        shown = self.leaderboard[:_SHOWN]
        width = max(len("signature"), *(len(entry.space.signature) for entry in shown))
        lines = [f"{'signature':{width}}  stage   score    curvatures"]
        for entry in shown:
            curvatures = ", ".join(f"{curvature:.3g}" for curvature in entry.space.curvatures)
            lines.append(
                f"{entry.space.signature:{width}}  {entry.stage:6}  {entry.score:.5f}  {curvatures}"
            )
        if len(self.leaderboard) > _SHOWN:
            lines.append(f"and {len(self.leaderboard) - _SHOWN} more")
        return "\n".join(lines)
