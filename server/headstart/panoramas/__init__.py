"""Picture files in, tile pyramids out."""
