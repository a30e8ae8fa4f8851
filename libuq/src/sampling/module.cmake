# Random123 is headers alone.
find_path(RANDOM123_INCLUDE_DIR Random123/philox.h REQUIRED)
target_include_directories(libuq SYSTEM PRIVATE "${RANDOM123_INCLUDE_DIR}")
