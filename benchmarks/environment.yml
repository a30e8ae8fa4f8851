# The peers, all from conda-forge. benchmarks/run installs them in benchmarks/.peers; uq never needs them.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - heyoka.py>=7.8,<8
  - sundials=7.4   # The 7.9 package is built with profiling timers, which would slow CVODE unfairly.
  - jax
  - jaxlib=*=cpu*
  - numba
  - scipy
  - emcee
  - salib
  - openturns=1.26
  - dlib-cpp=20.0.0   # OpenTURNS 1.26 links against this exact version.
  - pandas
  - pyarrow
  - h5py
  - matplotlib-base
