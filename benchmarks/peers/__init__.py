"""What users would write with other libraries. Each function imports only what it needs, and none of nmfx."""
