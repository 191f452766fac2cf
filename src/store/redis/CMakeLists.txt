pkg_check_modules(hiredis REQUIRED IMPORTED_TARGET hiredis)

file(GLOB scripts CONFIGURE_DEPENDS lua/*.lua)
weir_embed(store/redis/lua.hpp weir::redis::lua ${scripts})

weir_module(store_redis USES weir_net weir_store_layout weir_store_remote PkgConfig::hiredis TESTS_USE weir_store_contract weir_store_redis_testing)
