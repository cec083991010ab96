# From the repository's root: conda env create -f environment.yml
name: selfknow
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - jupyterlab
  - matplotlib-base
  - nbconvert
  - pandas>=3
  - papermill
  - seaborn
  - statsmodels
  - pip:
      - --constraint requirements.lock
      - anthropic
      - google-genai
      - openai
      - --editable .[local]
