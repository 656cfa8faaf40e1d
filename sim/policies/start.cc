// CMake needs one source. The first real one takes its place.
