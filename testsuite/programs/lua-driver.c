/* Runs lua-workload.lua in the Lua interpreter, which dispatches by computed goto. */

#include "workload.h"

#include <lauxlib.h>
#include <lualib.h>

/* The text of lua-workload.lua, which workloads.sh turns into an array. */
extern const char lua_workload[];

int main(int argc, char **argv)
{
    const long amount = workload_amount(argc, argv);
    lua_State *lua = luaL_newstate();
    uint64_t checksum = 0;

    luaL_openlibs(lua);
    if (luaL_dostring(lua, lua_workload))
        workload_fail(lua_tostring(lua, -1));

    const double start = workload_clock();
    for (long round = 0; round < amount; round++) {
        lua_getglobal(lua, "round");
        lua_pushinteger(lua, round);
        lua_call(lua, 1, 1);
        checksum = workload_mix(checksum, (uint64_t)lua_tointeger(lua, -1));
        lua_pop(lua, 1);
    }
    workload_report(start, checksum);
    lua_close(lua);
    return 0;
}
