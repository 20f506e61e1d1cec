/* LevelDB's source tree and Debian's headers keep this file in different places. */
#include <leveldb/helpers/memenv.h>
