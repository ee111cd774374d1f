site_name: bigfft
site_description: FFTs too large for the GPU, or for RAM
site_dir: build/site
use_directory_urls: false  # So that the site opens without a server.
hooks: [docs/site_pages.py]
exclude_docs: |
  *.py
  __pycache__/

theme:
  name: material
  font: false
  features: [navigation.sections, navigation.footer, content.code.copy]

extra_css: [site.css]
markdown_extensions: [tables, pymdownx.highlight, pymdownx.superfences, toc: {permalink: true}]

validation:
  anchors: warn
  unrecognized_links: warn

nav:
  - Home: index.md
  - Install: install.md
  - Tutorial: tutorial.md
  - Troubleshooting: troubleshooting.md
  - Guides:
      - command.md
      - memory.md
      - programs.md
      - Copy a recipe: recipes.md
      - pipelines.md
      - Restore an image: imaging.md
      - Solve with walls: solvers.md
      - Use several GPUs: gpus.md
      - mpi.md
  - From your code:
      - python.md
      - xarray: xarray.md
      - PyTorch and JAX: gradients.md
      - library.md
      - c.md
      - fortran.md
      - An unchanged FFTW program: fftw-programs.md
      - cuFFT and FFTW: from-cufft-fftw.md
  - Reference:
      - Operations: operations.md
      - reference.md
      - report.md
      - files.md
      - Disk and stopped runs: disk.md
      - Formats: formats.md
      - TIFF: tiff.md
  - About:
      - performance.md
      - architecture.md
      - Changelog: source/CHANGELOG.md
