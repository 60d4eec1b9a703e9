"""Code bytes in, a sandboxed image out."""
