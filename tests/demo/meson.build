executable('demo-scene', 'demo_scene.cpp', 'picture.cpp', dependencies: [bsssep_dep, test_support_dep])
