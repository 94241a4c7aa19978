# In a clone:  conda env create -f environment.yml && conda activate lsq-teach && lsq-teach
name: lsq-teach
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - anywidget>=0.9.13,<0.12
  - ipykernel>=6.17.1
  - ipywidgets>=7.7.1
  - jupyterlab>=4.2
  - matplotlib-base>=3.9
  - nbval>=0.11
  - numpy>=2.0
  - openpyxl>=3.1
  - pandas>=2.2.2
  - scipy>=1.13
  - pip
  - pip:
      - .
