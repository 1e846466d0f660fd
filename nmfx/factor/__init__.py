"""The mathematics. Arrays in, arrays out: nothing here opens a file or prints."""
