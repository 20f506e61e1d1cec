/*
 * HTTP/1.1 on lwIP's raw API, with persistent connections and pipelining.
 *
 *   GET /bytes/N   N bytes, of which the one at offset i is i % 251
 *   GET /hashes    how many hashes the miner has made
 */
#ifndef HTTP_H
#define HTTP_H

/* Listens on port 80, or exits with a message. */
void http_listen(void);

#endif
