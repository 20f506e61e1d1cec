/* Parses a catalogue in XML, in pieces, as if it came from a socket. */
#include "workload.h"

#include <expat.h>
#include <stdio.h>

enum { BOOKS = 24000, PIECE_BYTES = 16384 };

static char *document;
static size_t size;
static uint64_t checksum;

static void on_start(void *unused, const char *name, const char **attributes) {
  (void)unused;
  checksum = checksum * 31 + name[0];
  for (; *attributes; attributes += 2)
    checksum += attributes[1][0];
}

static void on_text(void *unused, const char *text, int length) {
  (void)unused;
  checksum += text[0] + length;
}

static void write_book(FILE *out, int id) {
  fprintf(out, "  <book id=\"%d\" topic=\"%s\">\n", id, random_word());
  fprintf(out, "    <title>%s &amp; %s</title>\n", random_word(), random_word());
  fprintf(out, "    <price currency=\"€\">%u.99</price>\n    <summary>", random_below(80));
  for (uint32_t words = random_below(60); words > 0; words--)
    fprintf(out, random_below(20) ? "%s " : "<em>%s</em>\n", random_word());
  fputs("</summary>\n  </book>\n", out);
}

void workload_setup(void) {
  FILE *out = open_memstream(&document, &size);
  require(out != NULL, "open_memstream");
  fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<catalogue>\n", out);
  for (int id = 0; id < BOOKS; id++)
    write_book(out, id);
  fputs("</catalogue>\n", out);
  require(fclose(out) == 0, "writing the document");
}

void workload_run(void) {
  XML_Parser parser = XML_ParserCreate(NULL);
  require(parser != NULL, "XML_ParserCreate");
  XML_SetHashSalt(parser, 1);
  XML_SetStartElementHandler(parser, on_start);
  XML_SetCharacterDataHandler(parser, on_text);
  checksum = 0;
  for (size_t done = 0; done < size; done += PIECE_BYTES) {
    bool last = size - done <= PIECE_BYTES;
    int length = last ? (int)(size - done) : PIECE_BYTES;
    require(XML_Parse(parser, document + done, length, last) == XML_STATUS_OK, "XML_Parse");
  }
  XML_ParserFree(parser);
}

uint64_t workload_checksum(void) {
  return checksum;
}
