/* Fills a database in memory with a shop's orders, then queries and changes it. */
#include "workload.h"

#include <sqlite3.h>
#include <string.h>

enum { CUSTOMERS = 1000, ORDERS = 12000 };

static struct {
  const char *item;
  int customer, cents;
} orders[ORDERS];
static const char *names[CUSTOMERS];
static uint64_t checksum;

static const char schema[] =
    "CREATE TABLE customers(id INTEGER PRIMARY KEY, name TEXT);"
    "CREATE TABLE orders(id INTEGER PRIMARY KEY, customer INTEGER, item TEXT, cents INTEGER);"
    "CREATE INDEX by_customer ON orders(customer);";

static const char reports[] =
    "CREATE INDEX by_item ON orders(item);"
    "SELECT item, count(*), sum(cents) FROM orders GROUP BY item ORDER BY 3 DESC, 1 LIMIT 50;"
    "SELECT name, sum(cents) FROM customers JOIN orders ON customers.id = customer"
    "  GROUP BY name HAVING count(*) > 10 ORDER BY 2, 1;"
    "SELECT count(*), max(cents) FROM orders WHERE item LIKE '%ta%' AND cents BETWEEN 100 AND 9000;"
    "SELECT sum(place) FROM (SELECT rank() OVER (PARTITION BY customer ORDER BY cents) AS place"
    "  FROM orders WHERE customer < 400);"
    "UPDATE orders SET cents = cents * 11 / 10, item = upper(item) WHERE id % 4 = 0;"
    "DELETE FROM orders WHERE cents < 2000;"
    "SELECT count(DISTINCT item), sum(cents) FROM orders;";

static int add_row(void *unused, int count, char **values, char **columns) {
  (void)unused;
  (void)columns;
  for (int i = 0; i < count; i++)
    checksum = checksum * 31 + hash_bytes(values[i], strlen(values[i]));
  return 0;
}

static void execute(sqlite3 *db, const char *sql) {
  if (sqlite3_exec(db, sql, add_row, NULL, NULL) != SQLITE_OK)
    fail(sqlite3_errmsg(db));
}

static sqlite3_stmt *prepare(sqlite3 *db, const char *sql) {
  sqlite3_stmt *statement = NULL;
  require(sqlite3_prepare_v2(db, sql, -1, &statement, NULL) == SQLITE_OK, sql);
  return statement;
}

static void finish(sqlite3_stmt *statement) {
  while (sqlite3_step(statement) == SQLITE_ROW)
    checksum += sqlite3_column_int64(statement, 0);
  require(sqlite3_reset(statement) == SQLITE_OK, sqlite3_sql(statement));
}

static void fill(sqlite3 *db) {
  execute(db, "BEGIN");
  sqlite3_stmt *insert = prepare(db, "INSERT INTO customers(name) VALUES(?)");
  for (int i = 0; i < CUSTOMERS; i++) {
    sqlite3_bind_text(insert, 1, names[i], -1, SQLITE_STATIC);
    finish(insert);
  }
  sqlite3_finalize(insert);
  insert = prepare(db, "INSERT INTO orders(customer, item, cents) VALUES(?, ?, ?)");
  for (int i = 0; i < ORDERS; i++) {
    sqlite3_bind_int(insert, 1, orders[i].customer);
    sqlite3_bind_text(insert, 2, orders[i].item, -1, SQLITE_STATIC);
    sqlite3_bind_int(insert, 3, orders[i].cents);
    finish(insert);
  }
  sqlite3_finalize(insert);
  execute(db, "COMMIT");
}

static void look_up_customers(sqlite3 *db) {
  sqlite3_stmt *query = prepare(db, "SELECT cents FROM orders WHERE customer = ?");
  for (int id = 1; id <= CUSTOMERS; id++) {
    sqlite3_bind_int(query, 1, id);
    finish(query);
  }
  sqlite3_finalize(query);
}

void workload_setup(void) {
  for (int i = 0; i < CUSTOMERS; i++)
    names[i] = random_word();
  for (int i = 0; i < ORDERS; i++) {
    orders[i].item = random_word();
    orders[i].customer = 1 + (int)random_below(CUSTOMERS);
    orders[i].cents = (int)random_below(20000);
  }
}

void workload_run(void) {
  sqlite3 *db = NULL;
  require(sqlite3_open(":memory:", &db) == SQLITE_OK, "sqlite3_open");
  checksum = 0;
  execute(db, schema);
  fill(db);
  look_up_customers(db);
  execute(db, reports);
  require(sqlite3_close(db) == SQLITE_OK, "sqlite3_close");
}

uint64_t workload_checksum(void) {
  return checksum;
}
