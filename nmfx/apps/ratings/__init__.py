"""Recommendation: models that predict ratings, a model that ranks items, and their scores."""
