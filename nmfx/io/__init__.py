"""Reading what users bring, and writing files whole or not at all."""
