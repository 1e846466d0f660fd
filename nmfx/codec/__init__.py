"""The .imf file: rate-aware fitting, the entropy coder and the container. See docs/imf-format.md."""
