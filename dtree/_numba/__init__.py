"""All that reaches into Numba or LLVM. The rest of dtree uses `jit` and `arrays` alone."""
