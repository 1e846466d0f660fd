"""Topics in a collection of documents."""
