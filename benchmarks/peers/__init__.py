"""The same answers as users glue them together today, from Polars, NumPy and SciPy."""
