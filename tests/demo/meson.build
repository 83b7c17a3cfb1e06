executable('demo-scene', 'demo_scene.cpp', dependencies: test_support_dep)
