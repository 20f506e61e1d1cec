// A pipeline picture has time across, and micro-ops down in the order of their fetch. Each is a
// line from fetch to retirement: pale in the front end, and dark while it executes.
#include "tool/report.h"

namespace nudge::sim {
namespace {

constexpr double plotWidth = 900;
constexpr double plotHeight = 260;
constexpr double inset = 30;
constexpr double titleHeight = 26;
constexpr double panelHeight = titleHeight + plotHeight + 2 * inset;

struct Ink {
  const char *name;
  const char *colour;
};

// By Trace::Part, and then one for what is squashed.
constexpr std::array inks{Ink{"program", "#1f77b4"}, Ink{"notification", "#9467bd"},
                          Ink{"delivery", "#ff7f0e"}, Ink{"handler", "#2ca02c"},
                          Ink{"squashed", "#d62728"}};

std::string escaped(const std::string &text) {
  std::string safe;
  for (const char letter : text)
    safe += letter == '<' ? "&lt;" : letter == '&' ? "&amp;" : std::string(1, letter);
  return safe;
}

std::string label(double x, double y, const std::string &text, const char *attributes = "") {
  return format("<text x='%.1f' y='%.1f' %s>%s</text>\n", x, y, attributes, escaped(text).c_str());
}

class Panel {
public:
  Panel(const Trace &trace, const Delivery &delivery)
      : delivery(delivery), from(delivery.origin.arrived - Trace::margin),
        to(delivery.retired + Trace::margin) {
    for (const Trace::Row &row : trace.rows)
      if (row.core == trace.core && row.leftAt >= from)
        rows.push_back(&row);
    std::ranges::sort(
        rows, {}, [](const Trace::Row *row) { return std::pair(row->fetchedAt, row->position); });
  }

  Cycle length() const { return to - from; }

  /// The whole width stands for `span` cycles.
  std::string draw(const std::string &mechanism, Cycle span) const {
    const auto x = [&](Cycle cycle) {
      return static_cast<double>(std::max(cycle, from) - from) * plotWidth /
             static_cast<double>(span);
    };
    const Cycle arrived = delivery.origin.arrived;
    std::string svg =
        label(0, -titleHeight + 8,
              format("%s: the handler starts %ld cycles after the arrival", mechanism.c_str(),
                     static_cast<long>(delivery.started - arrived)),
              "font-weight='bold'");
    svg +=
        format("<rect width='%g' height='%g' fill='none' stroke='#ccc'/>\n", plotWidth, plotHeight);

    const double pitch = plotHeight / static_cast<double>(rows.size());
    double y = 0;
    for (const Trace::Row *row : rows) {
      const auto bar = [&](Cycle start, Cycle end, double opacity) {
        end = std::min(end, row->leftAt);
        return start >= end ? ""
                            : format("<rect x='%.1f' y='%.2f' width='%.1f' height='%.2f' "
                                     "opacity='%g'/>",
                                     x(start), y, x(end) - x(start), pitch, opacity);
      };
      const Ink &ink = row->squashed ? inks.back() : inks.at(static_cast<size_t>(row->part));
      svg += format("<g fill='%s'><title>%s</title>", ink.colour, escaped(row->text).c_str()) +
             bar(row->fetchedAt, row->renamedAt, 0.2) + bar(row->renamedAt, row->leftAt, 0.5) +
             bar(row->issuedAt, row->doneAt, 1) + "</g>\n";
      y += pitch;
    }

    for (const auto &[cycle, name] : {std::pair(arrived, "arrival"), {delivery.started, "handler"}})
      svg += format("<path d='M%.1f 0v%g' stroke='black' stroke-dasharray='3'/>", x(cycle),
                    plotHeight) +
             label(x(cycle), -4, name, "text-anchor='middle' font-size='11'");
    const Cycle tick = (span / 1000 + 1) * 100;
    for (Cycle after = 0; arrived + after < from + span; after += tick)
      svg += label(x(arrived + after), plotHeight + 16, std::to_string(after),
                   "text-anchor='middle' font-size='11'");
    return svg;
  }

private:
  Delivery delivery;
  Cycle from;
  Cycle to;
  std::vector<const Trace::Row *> rows;
};

std::string legend() {
  std::string svg;
  double x = inset;
  for (const Ink &ink : inks) {
    svg += format("<rect x='%g' y='10' width='12' height='12' fill='%s'/>", x, ink.colour) +
           label(x + 16, 21, ink.name);
    x += 105;
  }
  return svg + label(inset + plotWidth, 21, "Across: cycles. Down: micro-ops, as fetched.",
                     "text-anchor='end'");
}

} // namespace

std::string asPicture(const Comparison &comparison) {
  std::vector<std::pair<std::string, Panel>> panels;
  Cycle span = 0;
  for (const auto &[mechanism, outcome] : comparison.results)
    if (const std::optional<Trace> &trace = outcome.trace; trace && trace->delivery) {
      panels.emplace_back(mechanism, Panel(*trace, *trace->delivery));
      span = std::max(span, panels.back().second.length());
    }
  if (panels.empty())
    return "";

  std::string body = legend();
  double top = inset;
  for (const auto &[mechanism, panel] : panels) {
    body += format("<g transform='translate(%g %g)'>\n", inset, top + inset + titleHeight) +
            panel.draw(mechanism, span) + "</g>\n";
    top += panelHeight;
  }
  return format("<svg xmlns='http://www.w3.org/2000/svg' width='%g' height='%g' "
                "font-family='sans-serif' font-size='13'>\n"
                "<rect width='100%%' height='100%%' fill='white'/>\n",
                plotWidth + 2 * inset, top) +
         body + "</svg>\n";
}

} // namespace nudge::sim
