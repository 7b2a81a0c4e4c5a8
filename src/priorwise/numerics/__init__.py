"""Special functions, interpolation, quadrature and roots, on floats and arrays alike."""
