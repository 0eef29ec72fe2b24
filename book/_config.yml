title: mixcurv
author: The mixcurv developers
copyright: "2026"
only_build_toc_files: true
execute:
  execute_notebooks: force
  timeout: 900
  stderr_output: error
parse:
  myst_enable_extensions: [colon_fence, dollarmath, amsmath]
bibtex_bibfiles: [references.bib]
sphinx:
  extra_extensions: [sphinx.ext.autodoc, sphinx.ext.napoleon, sphinx_exercise]
  local_extensions: {notebooks: _ext}
  config:
    # The repository's public address. Once it is set, notebooks also offer to install from it.
    mixcurv_repository: ""
    bibtex_reference_style: author_year
    exercise_style: solution_follow_exercise
    nb_execution_raise_on_error: true
    nb_merge_streams: true
    autodoc_typehints: none
    autodoc_member_order: bysource
    # So that names which share a description stay on one line.
    napoleon_use_param: false
    napoleon_custom_sections: [[Attributes, params_style]]
    napoleon_use_rtype: false
    default_role: code
    myst_heading_anchors: 3
