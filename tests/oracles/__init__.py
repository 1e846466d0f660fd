"""The papers' algorithms, transcribed line by line with no thought for speed."""
