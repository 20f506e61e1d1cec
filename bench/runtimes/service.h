// The work behind a request. A server links one of spin.cpp and rocksdb.cpp.
#pragma once

#include "request.h"

void openService();

// The result depends on the request's amount alone.
uint64_t serve(const Request &request);
