# All that pgsim is built with, from conda-forge:
#   conda env create -f environment.yml && conda activate pgsim && pip install --no-build-isolation .
name: pgsim
channels:
  - conda-forge
  - nodefaults
dependencies:
  - c-compiler
  - cxx-compiler
  - cmake>=3.22
  - ninja
  - libabseil
  - libboost-headers
  - nlohmann_json>=3.10
  - cli11
  - yaml-cpp
  - coin-or-cbc=2.10
  - python>=3.10
  - pip
  - scikit-build-core>=0.10
  - pybind11>=2.10
  - pytest
