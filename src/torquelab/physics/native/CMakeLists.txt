# setup.py runs this, with OUTPUT as the module's file and HEADERS as Python's and pybind11's.
cmake_minimum_required(VERSION 3.22)
project(torquelab_native C CXX)

set(Boost_NO_WARN_NEW_VERSIONS ON)
find_package(pinocchio 4.1 REQUIRED)
find_package(coal 3.0 REQUIRED)

add_library(native MODULE articulation.cpp module.cpp collision/shape.cpp)
target_compile_features(native PRIVATE cxx_std_17)
target_compile_options(native PRIVATE -O3 -fno-math-errno -fno-trapping-math -Wno-psabi)
target_include_directories(native SYSTEM PRIVATE ${HEADERS})
target_link_libraries(native PRIVATE pinocchio::pinocchio coal::coal)
target_link_options(native PRIVATE LINKER:--as-needed -s)
# It only hands arrays to the compiled library, and takes long to optimise.
set_source_files_properties(articulation.cpp PROPERTIES COMPILE_OPTIONS -O1)

cmake_path(GET OUTPUT PARENT_PATH folder)
cmake_path(GET OUTPUT FILENAME name)
# Python has loaded both libraries before it loads this, so it needs no path to them.
set_target_properties(native PROPERTIES
  PREFIX "" SUFFIX "" OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY ${folder}
  CXX_VISIBILITY_PRESET hidden SKIP_BUILD_RPATH ON)
