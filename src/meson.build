bsssep_includes = include_directories('.')
