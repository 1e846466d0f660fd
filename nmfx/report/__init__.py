"""Statistics, tables, figures and claims, made from stored runs alone."""
