# setup.py runs this, with OUTPUT as the module's file and HEADERS as Python's and pybind11's.
cmake_minimum_required(VERSION 3.22)
project(torquelab_native C CXX)

option(CHECKED "With assertions, sanitizers, warnings as errors, and tests that need doctest" OFF)

set(Boost_NO_WARN_NEW_VERSIONS ON)
find_package(pinocchio 4.1 REQUIRED)
find_package(coal 3.0 REQUIRED)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
include_directories(.)
add_compile_options(-fno-math-errno -fno-trapping-math)
# The members that an aggregate's braces leave out are zero, and the code counts on that.
add_compile_options(-Wall -Wextra -Wno-psabi -Wno-missing-field-initializers)
add_link_options(LINKER:--as-needed)
if(CHECKED)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  add_compile_options(${sanitizers} -O1 -g1 -Werror)
  add_link_options(${sanitizers})
  # Under the address sanitizer, Eigen would allocate otherwise than the compiled libraries do.
  add_compile_definitions(_GLIBCXX_ASSERTIONS EIGEN_MALLOC_ALREADY_ALIGNED=1)
  # coal asserts that EPA never gives up. It does on some shapes, and then returns no normal.
  set_source_files_properties(geometry/separation.cpp PROPERTIES COMPILE_DEFINITIONS NDEBUG)
else()
  add_compile_options(-O3)
  add_link_options(-s)
endif()

# Each of these two is the only file that includes its library.
add_library(libraries OBJECT dynamics/articulation.cpp geometry/separation.cpp)
target_link_libraries(libraries PUBLIC pinocchio::pinocchio coal::coal)
# It only hands arrays to the compiled library, and takes long to optimise.
set_source_files_properties(dynamics/articulation.cpp PROPERTIES COMPILE_OPTIONS -O1)

file(GLOB_RECURSE sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "^(bindings|derivatives|test)/|articulation|separation")
add_library(engine OBJECT ${sources})
if(NOT CHECKED)  # so that calls between its files can be inlined
  set_target_properties(engine PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endif()

# Only these need Eigen, which is slow to compile, and so is compiled once for them all.
file(GLOB slopes CONFIGURE_DEPENDS derivatives/*.cpp)
add_library(derivatives OBJECT ${slopes})
target_link_libraries(derivatives PRIVATE Eigen3::Eigen)
set_target_properties(derivatives PROPERTIES UNITY_BUILD ON)

add_library(native MODULE bindings/module.cpp bindings/records.cpp bindings/batches.cpp)
target_include_directories(native SYSTEM PRIVATE ${HEADERS})
target_link_libraries(native PRIVATE engine derivatives libraries)

if(CHECKED)
  file(GLOB tests CONFIGURE_DEPENDS test/*.cpp)
  add_executable(native_tests ${tests})
  target_link_libraries(native_tests PRIVATE engine libraries)
endif()

cmake_path(GET OUTPUT PARENT_PATH folder)
cmake_path(GET OUTPUT FILENAME name)
# Python has loaded both libraries before it loads this, so it needs no path to them.
set_target_properties(native PROPERTIES
  PREFIX "" SUFFIX "" OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY ${folder}
  SKIP_BUILD_RPATH ON)
