project('application', 'c', 'cpp')

executable('application', 'main.c', dependencies: dependency('gstbsssep', fallback: 'bsssep'))
