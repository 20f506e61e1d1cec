/* Compiles and runs the scripts of lua/ in a new state. Each gets a text, and returns a number. */
#include "workload.h"

#include <lauxlib.h>
#include <lua.h>
#include <lualib.h>
#include <stdio.h>

enum { SCRIPTS = 4, SCRIPT_BYTES = 8192, TEXT_BYTES = 100000 };

static const char *const paths[SCRIPTS] = {"lua/numbers.lua", "lua/objects.lua", "lua/strings.lua",
                                           "lua/tables.lua"};
static char sources[SCRIPTS][SCRIPT_BYTES];
static const char *text;
static lua_Number answers[SCRIPTS];

void workload_setup(void) {
  text = random_text(TEXT_BYTES);
  for (int i = 0; i < SCRIPTS; i++) {
    FILE *file = fopen(paths[i], "r");
    require(file != NULL, paths[i]);
    require(fread(sources[i], 1, SCRIPT_BYTES - 1, file) > 0 && feof(file), paths[i]);
    fclose(file);
  }
}

void workload_run(void) {
  lua_State *state = luaL_newstate();
  require(state != NULL, "luaL_newstate");
  luaL_openlibs(state);
  for (int i = 0; i < SCRIPTS; i++) {
    require(luaL_loadstring(state, sources[i]) == LUA_OK, paths[i]);
    lua_pushstring(state, text);
    if (lua_pcall(state, 1, 1, 0) != LUA_OK)
      fail(lua_tostring(state, -1));
    answers[i] = luaL_checknumber(state, -1);
  }
  lua_close(state);
}

uint64_t workload_checksum(void) {
  return hash_bytes(answers, sizeof answers);
}
