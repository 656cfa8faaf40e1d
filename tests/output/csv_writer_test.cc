#include "sim/output/csv_writer.h"

#include <gtest/gtest.h>

#include <cmath>

namespace pgsim::sim {
namespace {

std::string CsvCell(const std::string& text) {
  CsvWriter csv;
  csv.Text(text);
  return std::move(csv).Finish();
}

TEST(CsvWriter, WritesRowsOfTextAndNumbers) {
  CsvWriter csv;
  csv.Row({"name", "count", "share", "none", "undefined"});
  csv.Text("a").Integer(-3).Number(-0.25).Number(std::nullopt).Number(std::nan("")).EndRow();
  EXPECT_EQ(std::move(csv).Finish(), "name,count,share,none,undefined\na,-3,-0.25,,\n");
}

TEST(CsvWriter, QuotesWhatWouldSplitOrLoseACell) {
  EXPECT_EQ(CsvCell("a,b"), "\"a,b\"");
  EXPECT_EQ(CsvCell("a;=b"), "\"a;=b\"");
  EXPECT_EQ(CsvCell("say \"a\""), "\"say \"\"a\"\"\"");
  EXPECT_EQ(CsvCell("a\nb"), "\"a\nb\"");
  EXPECT_EQ(CsvCell("a "), "\"a \"");
  EXPECT_EQ(CsvCell("a\xff"), "a\\xff");
}

TEST(CsvWriter, KeepsFormulasAsText) {
  EXPECT_EQ(CsvCell("=1+1"), "'=1+1");
  EXPECT_EQ(CsvCell("+a"), "'+a");
  EXPECT_EQ(CsvCell("-a"), "'-a");
  EXPECT_EQ(CsvCell("@a"), "'@a");
  EXPECT_EQ(CsvCell("\t=SUM(1,2)"), "\"'\\x09=SUM(1,2)\"");
  EXPECT_EQ(CsvCell("best-fit"), "best-fit");
}

}  // namespace
}  // namespace pgsim::sim
