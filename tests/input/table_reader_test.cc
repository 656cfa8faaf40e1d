#include "sim/input/tables/table_reader.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "sim/base/status.h"

namespace pgsim::sim::table_tests {
namespace {

using namespace std::string_literals;
using testing::HasSubstr;

// The rows as `name=size/note;`, or the error.
std::string Read(const std::string& bytes) {
  const CsvColumn columns[] = {{"name"}, {"size_mib", true, {"size"}}, {"note", false}};
  std::string rows;
  const absl::Status status = ReadTable("t", bytes, columns, [&](const TableRow& row) -> absl::Status {
    PGSIM_ASSIGN_OR_RETURN(const int64_t size, row.Whole("size_mib", 0, 100'000));
    absl::StrAppend(&rows, row.Text("name"), "=", size, "/", row.IsBlank("note") ? "" : row.Text("note"),
                    ";");
    return absl::OkStatus();
  });
  return status.ok() ? rows : MessageOf(status);
}

TEST(TableReader, ReadsFilesAsPeopleSaveThem) {
  for (const std::string& bytes : {
           "name,size_mib\na,1\nb,2000"s,
           "\xef\xbb\xbfname,size_mib\r\na,1\r\nb,2000\r\n"s,
           "name,size_mib\ra,1\rb,2000\r"s,
           "sep=;\nOur \"big\" machines, 2024;;\n\nSize (MiB);other;NAME\n1,0;x;a\n;;\n2000;y;b\n\n"s,
           "\"name\";\"size\";\"note\"\n\"a\";\"1\";\"\"\n\"b\";\"2e3\";\"N/A\"\n"s,
           "name\tnote\tsize\n a \t\t1.0\n# b\t\t5\nb\t\t\xc2\xa0"
           "2000\n"s,
           "```csv\nname,size\na,1\nb,2 000\n```\n"s,
           "name | size\na | 1\nb | 2000\n"s,
           ",name,size,,\n0,a,1,,\n1,b,2000,,,,\n"s,
           "name,size\na,1\nname,size\nb,2000\n"s,
           "name,size,note\na,1\nb,2000,"s,
           "\xff\xfen\0a\0m\0e\0,\0s\0i\0z\0e\0\n\0a\0,\0001\0\n\0b\0,\0002\0e\0003\0"s,
       }) {
    EXPECT_EQ(Read(bytes), "a=1/;b=2000/;") << bytes;
  }
}

TEST(TableReader, KeepsWhatQuotesHold) {
  EXPECT_EQ(Read("name,size,note\n\"a,\"\"b\"\"\",1,\"x\n\ny\"\nc,2,19\" rack\nname,3,size"),
            "a,\"b\"=1/x\n\ny;c=2/19\" rack;name=3/size;");
}

TEST(TableReader, NamesThePlaceAndTheCause) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "t:1:1: expected a header such as name,size_mib,note"},
      {"PK\x03\x04 zip", "t: this is a workbook or an archive"},
      {"name,size\n\n", "t:1:1: there are no rows"},
      {"title\nname,note,size_mb\na,,1", "t:2:1: the column size_mib is missing; if \"size_mb\" holds it"},
      {"name,size,size_mib\na,1,1", "t:1:11: a second column for size_mib"},
      {"name,size\na,1\nsize,name\n2,b", "t:3:1: a second header"},
      {"name,size\n\"a\nb\",1\nc,x", "t:4:3: size_mib: expected a plain number, found \"x\""},
      {"name,size,other\na,1,\xf6\ngr\xf6sse,1", "t:3:1: name: this text is not UTF-8"},
      {"name,size\né,x", "t:2:3: size_mib:"},
      {"name,size\na,1Gi", "expected a plain number"},
      {"name,size\na,1.5", "expected a whole number"},
      {"name,size\na,-1", "out of range: 0 to"},
      {"name,size\na,1e999", "t:2:3: size_mib:"},
      {"name,size\na", "t:2:1: size_mib: a number is missing"},
      {"name,size\na,1,000", "t:2:5: this row has more cells"},
      {"name,size\na,\"1,000\"", "ambiguous"},
      {"name;size\na;1.000", "ambiguous"},
      {"name\tsize\na\t1.000", "ambiguous"},
      {"name,size\na,1 2", "expected a plain number"},
      {"name,size\n\"a,1\n", "t:2:1: a quote is never closed"},
      {"name,size\n\"a,1\n\"b\",2\n", "t:2:1: a quote is never closed"},
      {"name,size\na" + std::string(20'000, ','), "more than 16384 columns"},
  };
  for (const auto& [bytes, expected] : cases) EXPECT_THAT(Read(bytes), HasSubstr(expected));
}

}  // namespace
}  // namespace pgsim::sim::table_tests
