# Nettle's SHA-256, for text/hash.cpp.
pkg_check_modules(nettle REQUIRED IMPORTED_TARGET nettle)
target_link_libraries(libuq PRIVATE PkgConfig::nettle)
