# setup.py runs this, with OUTPUT as the module's file and HEADERS as Python's and pybind11's.
cmake_minimum_required(VERSION 3.22)
project(torquelab_native C CXX)

option(CHECKED "With assertions and sanitizers, and with warnings as errors" OFF)

set(Boost_NO_WARN_NEW_VERSIONS ON)
find_package(pinocchio 4.1 REQUIRED)
find_package(coal 3.0 REQUIRED)

add_library(native MODULE dynamics/articulation.cpp bindings/module.cpp geometry/shape.cpp
  model/softness.cpp model/surfaces.cpp)
target_include_directories(native PRIVATE .)
target_compile_features(native PRIVATE cxx_std_17)
target_compile_options(native PRIVATE -fno-math-errno -fno-trapping-math)
# The members that an aggregate's braces leave out are zero, and the code counts on that.
target_compile_options(native PRIVATE -Wall -Wextra -Wno-psabi -Wno-missing-field-initializers)
target_include_directories(native SYSTEM PRIVATE ${HEADERS})
target_link_libraries(native PRIVATE pinocchio::pinocchio coal::coal)
target_link_options(native PRIVATE LINKER:--as-needed)
if(CHECKED)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_compile_options(native PRIVATE ${sanitizers} -O1 -g1 -Werror)
  target_link_options(native PRIVATE ${sanitizers})
  # Under the address sanitizer, Eigen would allocate otherwise than the compiled libraries do.
  target_compile_definitions(native PRIVATE _GLIBCXX_ASSERTIONS EIGEN_MALLOC_ALREADY_ALIGNED=1)
  # coal asserts that EPA never gives up. It does on some shapes, and then returns no normal.
  set_source_files_properties(geometry/shape.cpp PROPERTIES COMPILE_DEFINITIONS NDEBUG)
else()
  target_compile_options(native PRIVATE -O3)
  target_link_options(native PRIVATE -s)
endif()
# It only hands arrays to the compiled library, and takes long to optimise.
set_source_files_properties(dynamics/articulation.cpp PROPERTIES COMPILE_OPTIONS -O1)

cmake_path(GET OUTPUT PARENT_PATH folder)
cmake_path(GET OUTPUT FILENAME name)
# Python has loaded both libraries before it loads this, so it needs no path to them.
set_target_properties(native PROPERTIES
  PREFIX "" SUFFIX "" OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY ${folder}
  CXX_VISIBILITY_PRESET hidden SKIP_BUILD_RPATH ON)
