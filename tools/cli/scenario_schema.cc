#include "tools/cli/scenario_schema.h"

#include <map>
#include <nlohmann/json.hpp>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "sim/base/words.h"
#include "sim/input/scenarios/ops.h"
#include "sim/scenario/frameworks/amounts.h"

namespace pgsim::cli {
namespace {

using Json = nlohmann::ordered_json;
using sim::Field;
using sim::FieldTable;
using sim::FieldType;
using sim::Form;

constexpr const char* kParameter = R"(\$\{[^}]+\})";

Json Reference(const std::string& name) { return {{"$ref", "#/definitions/" + name}}; }

Json WholeParameter() { return {{"type", "string"}, {"pattern", absl::StrCat("^", kParameter, "$")}}; }

Json Container(const char* type) {
  Json schema = WholeParameter();
  schema["type"] = {type, "string", "null"};
  return schema;
}

// A value of this type, or the same in quotes.
Json Quotable(const char* type, const std::string& pattern, const char* expected) {
  return {{"type", {type, "string", "null"}},
          {"pattern", absl::StrCat("^", pattern, "$|", kParameter)},
          {"patternErrorMessage", absl::StrCat("Expected ", expected, ".")}};
}

Json WholeNumber(std::optional<int> least) {
  Json schema = Quotable("integer", R"(\s*[-+]?\d+(\.0*)?([eE]\+?\d+)?\s*)", "a whole number");
  if (least) schema["minimum"] = *least;
  return schema;
}

// Patterns of JSON Schema have no flag for this.
std::string InAnyCase(const std::vector<std::string>& words) {
  const auto spell = [](std::string* pattern, const std::string& word) {
    for (const char c : word) *pattern += {'[', absl::ascii_toupper(c), c, ']'};
  };
  return "(" + absl::StrJoin(words, "|", spell) + ")";
}

// A number or a flag if the text spells one.
Json Unquoted(const std::string& text) {
  const Json parsed = Json::parse(text, nullptr, false);
  return parsed.is_discarded() ? Json(text) : parsed;
}

Json WordSchema(const FieldType& type) {
  Json words = type.words;
  for (const std::string& word : type.words) {
    if (!Unquoted(word).is_string()) words.push_back(Unquoted(word));
  }
  Json options = Json::array({{{"enum", words}}, Reference("unset_or_parameter")});
  if (type.form == Form::kWordOfAnyCase)
    options.push_back({{"type", "string"}, {"pattern", "^" + InAnyCase(type.words) + "$"}});
  if (type.form == Form::kRayWord) {
    const std::string message =
        "Ray raises at this. The words that it takes are: " + sim::ListOf(type.words) + ".";
    options.push_back(Json{{"type", {"string", "number", "boolean"}},
                           {"not", {{"anyOf", options}}},
                           {"deprecationMessage", message}});
  }
  return {{"anyOf", options}};
}

Json IfThen(Json test, Json then, Json otherwise) {
  return {{"if", std::move(test)}, {"then", std::move(then)}, {"else", std::move(otherwise)}};
}

class SchemaWriter {
 public:
  Json Write() {
    Define("unset_or_parameter", {{"type", {"string", "null"}}, {"pattern", kParameter}});
    Json schema = {{"$schema", "http://json-schema.org/draft-07/schema#"},
                   {"title", "pgsim scenario"},
                   {"description", "A cluster, a list of steps, and what is expected of them."},
                   {"$comment",
                    "Written by `pgsim schema`. null unsets a field, and any value may be a matrix "
                    "parameter, so lists and "
                    "maps also admit null and a string of the form ${name}. What Ray raises at is valid, "
                    "since a scenario "
                    "may expect that; editors warn of it."},
                   {"type", "object"}};
    schema.update(Closed(sim::ScenarioFields()));
    Define("step", Step());
    schema["definitions"] = definitions_;
    return schema;
  }

 private:
  Json Define(const std::string& name, Json schema) {
    definitions_[name] = std::move(schema);
    return Reference(name);
  }

  Json Step() {
    Json names = Json::array();
    Json cases = Json::array();
    for (const sim::OpRow& op : sim::Ops()) {
      Json fields = {{"description", op.meaning}};
      fields.update(Closed(op.fields));
      names.push_back({{"const", op.name}, {"description", op.meaning}});
      const Json is_this_op = {{"required", Json::array({"op"})},
                               {"properties", {{"op", {{"const", op.name}}}}}};
      cases.push_back({{"if", is_this_op}, {"then", Define(op.name, fields)}});
    }
    names.push_back({{"type", "string"}, {"pattern", kParameter}});
    Json step = WholeParameter();
    step["type"] = Json::array({"object", "string"});
    step["required"] = Json::array({"op"});
    step["properties"]["op"] = {{"description", "What this step does."}, {"anyOf", names}};
    step["allOf"] = cases;
    return step;
  }

  // `section` is the part of the dotted names that the maps around this one have spelled.
  Json Closed(const FieldTable& table, const std::string& section = "") {
    Json schema = {{"additionalProperties", false}};
    for (const Field& field : table) {
      if (field.is_required && section.empty()) schema["required"].push_back(field.name());
      // Dots may lead on into a map that they lead to.
      if (field.type.form != Form::kMap || !absl::StrContains(field.name(), '.') ||
          !field.name().starts_with(section))
        continue;
      const std::string key = absl::StrReplaceAll(field.name().substr(section.size()), {{".", R"(\.)"}});
      schema["patternProperties"][absl::StrCat("^", key, R"(\.)")] = true;
    }
    schema["properties"] = Properties(table, section);
    return schema;
  }

  Json Properties(const FieldTable& table, const std::string& section) {
    Json properties = Json::object();
    for (const Field& field : table) {
      for (const std::string& spelling : field.spellings) {
        if (!spelling.starts_with(section)) continue;
        const std::string key = spelling.substr(section.size());
        const std::string first = key.substr(0, key.find('.'));
        if (first != key && !properties.contains(first))
          properties[first] = Section(table, absl::StrCat(section, first, "."));
        properties[key] = Property(field, spelling);
      }
    }
    return properties;
  }

  Json Section(const FieldTable& table, const std::string& section) {
    Json schema = Container("object");
    schema["description"] = absl::StrCat("The settings `", section, "*`, as a map.");
    schema["$comment"] = "section";
    schema.update(Closed(table, section));
    return schema;
  }

  Json Property(const Field& field, const std::string& spelling) {
    Json property = {{"description", field.meaning}};
    property.update(Of(field.type));
    if (!field.fallback.text.empty()) property["default"] = Unquoted(field.fallback.text);
    if (spelling == field.name()) return property;
    property["description"] = absl::StrCat(field.meaning, " Another name for `", field.name(), "`.");
    property["$comment"] = "alias of " + field.name();
    return property;
  }

  Json Of(const FieldType& type) {
    Json schema = Unbounded(type);
    if (!type.least) return schema;
    // Draft 7 ignores whatever stands beside a reference.
    Json bounded = {{"allOf", Json::array({schema})}};
    if (type.form == Form::kMap || type.form == Form::kRecord) {
      bounded["minProperties"] = static_cast<int>(*type.least);
    } else {
      bounded["minimum"] = *type.least;
    }
    if (type.most) bounded["maximum"] = *type.most;
    return bounded;
  }

  Json Unbounded(const FieldType& type) {
    const std::string number = R"((\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*)";
    switch (type.form) {
      case Form::kAnything:
        return Json::object();
      case Form::kText:
        return Define("text", {{"type", {"string", "number", "boolean", "null"}}});
      case Form::kName:
        return Define("name", {{"type", {"string", "number", "boolean"}},
                               {"pattern", R"(^[^\[\]]+$)"},
                               {"patternErrorMessage", "A name cannot be empty or hold a square bracket."}});
      case Form::kFlag:
        return Define("flag", Quotable("boolean", InAnyCase({"true", "false"}), "true or false"));
      case Form::kInteger:
        return Define("integer", WholeNumber(std::nullopt));
      case Form::kCount:
        return Define("count", WholeNumber(0));
      case Form::kPositive:
        return Define("positive_count", WholeNumber(1));
      case Form::kSeconds: {
        Json seconds = Quotable("number", R"(\s*\+?)" + number, "a number of seconds");
        seconds["minimum"] = 0;
        return Define("seconds", seconds);
      }
      case Form::kAmount:
        return Define("amount", Quotable("number", R"(\s*-?)" + number + R"((m|B|kB?|[KMGTPE]i?B?)?\s*)",
                                         R"(an amount, such as 4, "500m" or "16GiB")"));
      case Form::kOneOrMore:
        return Define("references", {{"type", {"string", "number", "boolean", "array", "null"}},
                                     {"minItems", 1},
                                     {"items", Of(Form::kText)}});
      case Form::kResources:
        return Define(
            "resources",
            Of(MapOf(Form::kAmount, {{"CPU", Form::kAmount, "Logical CPUs."},
                                     {"GPU", Form::kAmount, "Devices. A fraction never spans two of them."},
                                     {"memory", Form::kAmount, "Bytes, or an amount with a unit."}})));
      case Form::kBundles:
        return Define("bundles", Bundles());
      case Form::kStep:
        return Reference("step");
      case Form::kMatrix:
        return {{"type", Json::array({"object", "null"})},
                {"additionalProperties", {{"type", "array"}, {"minItems", 1}}}};
      case Form::kWord:
      case Form::kWordOfAnyCase:
      case Form::kRayWord:
      case Form::kLateWord:
        return WordSchema(type);
      case Form::kList: {
        Json list = Container("array");
        list["items"] = Of(type.parts.front());
        return list;
      }
      case Form::kMap: {
        Json map = Container("object");
        if (!type.fields.empty()) map["properties"] = Properties(type.fields, "");
        map["additionalProperties"] = Of(type.parts.front());
        return map;
      }
      case Form::kRecord: {
        Json record = Container("object");
        record.update(Closed(type.fields));
        return Define(type.name, record);
      }
      case Form::kAnyOf:
        break;
    }
    return Alternatives(type.parts);
  }

  // Told apart by their JSON type where they can be, so that an editor reports the fault of the one meant.
  Json Alternatives(const std::vector<FieldType>& parts) {
    std::map<std::string, Json> by_type;
    for (const FieldType& part : parts) {
      const bool is_list = part.form == Form::kList || part.form == Form::kBundles;
      const bool is_map = part.form == Form::kMap || part.form == Form::kRecord;
      by_type[is_list ? "array" : is_map ? "object" : ""].push_back(Of(part));
    }
    Json schema;
    for (const char* type : {"", "object", "array"}) {
      if (!by_type.contains(type)) continue;
      const Json& options = by_type.at(type);
      const Json these = options.size() == 1 ? options.front() : Json{{"anyOf", options}};
      schema = schema.is_null() ? these : IfThen({{"type", type}}, these, schema);
    }
    return schema;
  }

  Json Bundles() {
    const auto has = [](const char* key) { return Json{{"required", Json::array({key})}}; };
    const Json map = IfThen({{"anyOf", {has("count"), has("resources")}}},
                            Of(Record("repeated_bundle", sim::RepeatedBundleFields())), Of(Form::kResources));
    const Json other = {{"not", WholeParameter()},
                        {"deprecationMessage", "Ray raises unless each bundle is a map of resources."}};
    Json bundle = IfThen({{"type", "object"}}, map, {{"anyOf", {WholeParameter(), other}}});
    bundle["defaultSnippets"] = Json::parse(R"([
        {"label": "one bundle", "body": {"CPU": 1, "GPU": 1}},
        {"label": "equal bundles", "body": {"count": 8, "resources": {"GPU": 1}}}])");
    Json bundles = Container("array");
    bundles["type"].push_back("object");
    bundles["items"] = bundle;
    bundles["if"] = {{"type", "object"}};
    bundles["then"] = {{"deprecationMessage", "Ray raises unless this is a list of bundles."}};
    return bundles;
  }

  std::map<std::string, Json> definitions_;
};

}  // namespace

std::string ScenarioSchema() { return SchemaWriter().Write().dump(2) + "\n"; }

}  // namespace pgsim::cli
