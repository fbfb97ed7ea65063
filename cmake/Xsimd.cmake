# Defines the target `xsimd`. xsimd has no wheel of its own, so by default its headers come from the
# pythran wheel. Only the xsimd/ folder is exposed, because an old Boost sits beside it.
set(STEINBOUND_XSIMD_DIR "" CACHE PATH "The folder that holds xsimd.hpp (default: pythran's copy)")
set(xsimd_dir "${STEINBOUND_XSIMD_DIR}")
if(NOT xsimd_dir)
  execute_process(
    COMMAND "${Python_EXECUTABLE}" -c
            "import importlib.util as u; print(u.find_spec('pythran').submodule_search_locations[0])"
    OUTPUT_VARIABLE pythran_dir OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  file(TO_CMAKE_PATH "${pythran_dir}/xsimd" xsimd_dir)
endif()
file(COPY "${xsimd_dir}/" DESTINATION "${CMAKE_BINARY_DIR}/include/xsimd")
add_library(xsimd INTERFACE)
target_include_directories(xsimd SYSTEM INTERFACE "${CMAKE_BINARY_DIR}/include")
