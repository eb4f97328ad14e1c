#include "io/graph/graph.h"

#include <algorithm>
#include <map>
#include <random>
#include <set>
#include <utility>

#include "io/reading.h"

namespace clyoke::io {
namespace {

constexpr std::uint64_t roomy = std::uint64_t{1} << 32;

Graph graph_in_file(const std::string& name, std::string_view text,
                    Neighbors neighbors = Neighbors::targets, std::uint64_t most_bytes = roomy) {
  const test::TempFolder folder;
  return read_graph(folder.write(name, text), neighbors, most_bytes, test::read_context());
}

/// As a job that takes the weights sees it.
Graph graph_of(std::string_view text, Neighbors neighbors = Neighbors::targets,
               std::uint64_t most_bytes = roomy) {
  Graph graph = graph_in_file("graph", text, neighbors, most_bytes);
  if (graph.weights_error) throw Error(*graph.weights_error);
  return graph;
}

/// As "1>2,3*5 2> 3>": each id with its neighbours' ids, and their weights in tenths.
std::string rows_of(const Graph& graph) {
  REQUIRE(graph.offsets.size() == graph.ids.size() + 1);
  std::string rows;
  for (std::size_t row = 0; row < graph.ids.size(); ++row) {
    rows += (row > 0 ? " " : "") + std::to_string(graph.ids[row]) + ">";
    for (std::uint32_t at = graph.offsets[row]; at < graph.offsets[row + 1]; ++at) {
      rows += (at > graph.offsets[row] ? "," : "") + std::to_string(graph.ids[graph.neighbors[at]]);
      if (!graph.weights.empty()) rows += "*" + std::to_string(int(10 * graph.weights[at]));
    }
  }
  return rows;
}

std::string rows_of(std::string_view text, Neighbors neighbors = Neighbors::targets) {
  return rows_of(graph_of(text, neighbors));
}

std::string matrix_file(std::string_view kind, std::string_view body) {
  return "%%MatrixMarket matrix coordinate " + std::string(kind) + "\n" + std::string(body);
}

struct TestEdge {
  std::uint64_t source;
  std::uint64_t target;
  float weight;
};

Graph graph_by_maps(const std::vector<TestEdge>& edges, Neighbors neighbors) {
  std::map<std::uint64_t, std::multiset<std::pair<std::uint64_t, float>>> rows;
  for (const auto& [source, target, weight] : edges) {
    auto& of_source = rows[source];
    auto& of_target = rows[target];
    if (neighbors != Neighbors::sources) of_source.emplace(target, weight);
    if (neighbors == Neighbors::sources || (neighbors == Neighbors::both && source != target)) {
      of_target.emplace(source, weight);
    }
  }
  Graph graph = {.offsets = {0}};
  for (const auto& [id, row] : rows) graph.ids.push_back(id);
  for (const auto& [id, row] : rows) {
    for (const auto& [neighbor, weight] : row) {
      const auto found = std::lower_bound(graph.ids.begin(), graph.ids.end(), neighbor);
      graph.neighbors.push_back(static_cast<std::uint32_t>(found - graph.ids.begin()));
      graph.weights.push_back(weight);
    }
    graph.offsets.push_back(static_cast<std::uint32_t>(graph.neighbors.size()));
  }
  return graph;
}

bool is_same_graph(const Graph& left, const Graph& right) {
  return left.ids == right.ids && left.offsets == right.offsets &&
         left.neighbors == right.neighbors && left.weights == right.weights;
}

TEST_CASE("a random edge list gives the rows that maps give, however far apart its ids are") {
  std::mt19937_64 random(1);
  using Case = std::pair<std::uint64_t, Neighbors>;
  for (const auto& [stride, neighbors] :
       {Case(3, Neighbors::sources), Case(1'500'007, Neighbors::targets),
        Case(0x9e3779b97f4a7c15, Neighbors::both)}) {
    std::vector<TestEdge> edges;
    std::string text;
    // The padding spreads few edges over three pieces.
    while (text.size() < 2'500'000) {
      const std::uint64_t ids = 1 + edges.size() / 4;
      const std::uint64_t weight = random() % 4;
      const TestEdge edge = {random() % ids * stride, random() % (1 + random() % ids) * stride,
                             static_cast<float>(weight)};
      edges.push_back(edge);
      text += std::to_string(edge.source) + std::string(100, ' ') + std::to_string(edge.target) +
              " " + std::to_string(weight) + (random() % 8 == 0 ? " # note\n" : "\n");
    }
    CHECK(is_same_graph(graph_of(text, neighbors), graph_by_maps(edges, neighbors)));
    CHECK_REFUSED(graph_of(text + "1 x 1\n"), "line " + std::to_string(edges.size() + 1) + ": 'x'");
  }
}

TEST_CASE("edge lists are read as they are published") {
  for (const char* text : {
           "7 20\n7 3\n3 7\n",
           "# Nodes: 3 Edges: 3\r\n# FromNodeId\tToNodeId\r\n7\t20\r\n7\t3\r\n3\t7",
           "% asym \"unweighted\n% 3 3 3\n7 20\n\n% more\n 7\t 3 \n3 7 # back\n",
           "7\t20\n7 3\n3\t7\n",
           "\xef\xbb\xbf\"a\",\"b\"\n\"7\",\"20\"\n7, 3,\n,\n3.0,7\n",
           "Links of 2024\n\nfrom;to\n7;20\n7;3\n3;7\n",
           "Person.id|Person.id|creationDate\n7|20|2010-03-13T07:37\n7|3|\n3|7|1 May\n",
           "kind,Target,Source\nx,20,7\ny,3,7\nz,7,3\n",
           ",a,b\n0,7,20\n1,7,3\n2,3,7\n",
           "\"to\" \"from\"\n\"1\" 20 7\n\"2\" 3 7\n\"3\" 7 3\n",
           "\"V1\" \"V2\"\n\"1\" 7 20\n\"2\" 7 3\n\"3\" 3 7\n",
           "Links from pages to pages\n7 20\n7 3\n3 7\n",
           "id,source,dest\n10,7,20\n11,7,3\n12,3,7\n",
           "time,Target ID,source_node\n1,20,7\n2,3,7\n3,7,3\n",
           "source,source_id,target,target_id\nx,7,y,20\nx,7,z,3\nz,3,x,7\n",
           "year,node1,node2\n1999,7,20\n2000,7,3\n2001,3,7\n",
           "from,to,timestamp\n7,20,1\n7,3,2\n3,7,3\n",
           "citing,cited\n7,20\n7,3\n3,7\n",
           "topic,user\n7,20\n7,3\n3,7\n",
           "from_user,to_user\n7,20\n7,3\n3,7\n",
           "to_user,from_user\n20,7\n3,7\n7,3\n",
           "DstAddr,SrcAddr\n20,7\n3,7\n7,3\n",
           "user,page_from\n20,7\n3,7\n7,3\n",
           "col,row\n20,7\n3,7\n7,3\n",
           "# target source\n20 7\n3 7\n7 3\n",
           "# edge,from,to\n5,7,20\n6,7,3\n8,3,7\n",
           "to | from\n---|---\n20|7\n3|7\n7|3\n",
           "kind,to,from\n# note\n#so, it, is\nx,20,7\ny,3,7\nz,7,3\n",
           "to,from\n\n20,7\n3,7\n7,3\n",
           ",0,1\n0,7,20\n1,7,3\n2,3,7\n",
           "\"1\" 7 20\n\"2\" 7 3\n\"3\" 3 7\n",
           "\"to\" \"from\"\n\"1\" \"20\" \"7\"\n\"2\" \"3\" \"7\"\n\"3\" \"7\" \"3\"\n",
           "#make.py\n# GMT Tue Dec  1 10:00:00 2020\n# \n7 20 3\n20\n3 7\n",
       }) {
    CHECK_MESSAGE(rows_of(text) == "3>7 7>3,20 20>", std::string(text));
  }
  const char* const dictionaries =
      "1 2 {'a': {'weight': 9}, 'weight': np.float64(0.5)}\n2 1 {'weight': -2, 'b': \" #} "
      "'weight': 9\"}\r\n";
  for (const char* text :
       {"1 2 0.5\n2 1 -2e0\n", "1,2,.5,1289241911\n2,1,-2,1289241941\n", "1;2;0,5\n2;1;-2\n",
        "weight,src,dst\n0.5,1,2\n-2,2,1\n", "source,target,key,cost\n1,2,0,0.5\n2,1,0,-2\n",
        "u,v,strength\n1,2,0.5\n2,1,-2\n", dictionaries}) {
    CHECK_MESSAGE(rows_of(text) == "1>2*5 2>1*-20", std::string(text));
  }
  CHECK(rows_of("1,2,{}\n2,1,{'weight': 3}\n") == "1>2*10 2>1*30");
  CHECK(rows_of("0,1\n1,2\n2,0\n") == "0>1 1>2 2>0");
  CHECK(rows_of("0 1 5\n1 2 3\n2 0 4\n") == "0>1*50 1>2*30 2>0*40");
  CHECK(rows_of("0,1,5\n1,2,3\n2,3,4\n3,0,1\n") == "0>1*50 1>2*30 2>3*40 3>0*10");
  CHECK(rows_of(graph_in_file("g.adjlist", "1 2 3\n9\n")) == "1>2,3 2> 3> 9>");
  CHECK(rows_of("18446744073709551615 0\n") == "0> 18446744073709551615>0");
  CHECK(rows_of("4294967297 4294967295\n") == "4294967295> 4294967297>4294967295");
  CHECK(rows_of(std::string(100'000, '\n') + "1 2\n") == "1>2 2>");
  for (const char* text : {"", "# nothing\n\n", "source,target\n"}) CHECK(rows_of(text).empty());
}

TEST_CASE("a graph may be packed or piped") {
  const test::InputPipe pipe(test::pack("1 2\n2 3", ".gz"));
  CHECK(is_same_graph(read_graph(pipe.path(), Neighbors::targets, roomy, test::read_context()),
                      graph_of("1 2\n2 3\n")));
}

TEST_CASE("repeated edges are kept, and a self-loop is listed once") {
  const std::string_view text = "1 2\n1 2\n2 1\n2 2\n";
  CHECK(rows_of(text, Neighbors::targets) == "1>2,2 2>1,2");
  CHECK(rows_of(text, Neighbors::sources) == "1>2 2>1,1,2");
  CHECK(rows_of(text, Neighbors::both) == "1>2,2,2 2>1,1,1,2");
}

TEST_CASE("a matrix has all its vertices, and a symmetric one goes both ways once") {
  const std::string general = matrix_file("Real General", "% note\n\n3 3 1\r\n1 2 1.5\r\n");
  CHECK(rows_of(general) == "1>2*15 2> 3>");
  CHECK(rows_of(general, Neighbors::sources) == "1> 2>1*15 3>");
  CHECK(rows_of(matrix_file("pattern general", "2 2 0")) == "1> 2>");
  CHECK(rows_of(matrix_file("pattern general", "0 0 0\n")).empty());
  for (const Neighbors neighbors : {Neighbors::sources, Neighbors::targets, Neighbors::both}) {
    CHECK(rows_of(matrix_file("pattern symmetric", "3 3 2\n2 1\n2 2\n"), neighbors) ==
          "1>2 2>1,2 3>");
  }
  const std::string skew = matrix_file("integer skew-symmetric", "2 2 1\n2 1 3\n");
  CHECK(rows_of(skew) == "1>2*-30 2>1*30");
  CHECK(rows_of(skew, Neighbors::sources) == "1>2*30 2>1*-30");
}

TEST_CASE("a dense matrix has an edge for each value but zero") {
  const auto array = [](const char* rest) {
    return std::string("%%MatrixMarket matrix array ") + rest;
  };
  CHECK(rows_of(array("unsigned-integer general\n%\n2 2\n0\n3\n0\n4\n")) == "1> 2>1*30,2*40");
  CHECK(rows_of(array("real symmetric\n3 3\n1\n0\n2\n0\n3\n0\n")) ==
        "1>1*10,3*20 2>3*30 3>1*20,2*30");
  CHECK(rows_of(array("real skew-symmetric\n3 3\n0\n0\n3\n")) == "1> 2>3*-30 3>2*30");
  CHECK(rows_of(graph_in_file("g", array("complex hermitian\n2 2\n0 0\n0 1\n0 0\n"))) == "1>2 2>1");
  CHECK_REFUSED(graph_of(array("real general\n2 2\n0\n1\n0\n")), "4 entries, but the file has 3");
  CHECK_REFUSED(graph_of(array("real general\n1 1\n0\n1\n")), "1 entries, but the file has more");

  // The padding spreads it over several pieces.
  std::mt19937 random(1);
  std::string text = array("real general\n100 100\n");
  std::vector<TestEdge> edges;
  for (std::uint64_t at = 0; at < 10'000; ++at) {
    const auto value = random() % 3;
    if (value > 0) edges.push_back({at % 100 + 1, at / 100 + 1, static_cast<float>(value)});
    text += std::to_string(value) + std::string(250, ' ') + "\n";
  }
  CHECK(is_same_graph(graph_of(text), graph_by_maps(edges, Neighbors::targets)));
}

TEST_CASE("a file that calls itself undirected goes both ways once") {
  for (const char* text :
       {"% sym unweighted\n% 2 3 3\n1 2\n3 2\n", "# Undirected graph: x\n1 2\n3 2\n",
        "# Undirected graph\n1 2\n2 1\n2 3\n3 2\n"}) {
    CHECK_MESSAGE(rows_of(text) == "1>2 2>1,3 3>2", std::string(text));
  }
  CHECK(rows_of("% sym unweighted\n1 2\n", Neighbors::both) == "1>2 2>1");
}

TEST_CASE("weights that cannot be read leave the edges whole") {
  using Case = std::pair<std::string, std::string_view>;
  for (const Case& odd : {
           Case("1 2 friend\n2 1 foe\n", "line 1: 'friend' is not a weight"),
           Case("1 2 1e99\n2 1 1\n", "line 1: '1e99' is not a weight"),
           Case("1 2 0.5\n2 1\n", "line 2: an empty cell is not a weight"),
           Case("1 2\n2 1 0.5\n", "line 1: an empty cell is not a weight"),
           Case("1 2 {}\n2 1 {'weight': None}\n", "line 2: 'None' is not a weight"),
           Case("a,b,cost\n1,2,NA\n2,1,0.5\n", "line 2: 'NA' is not a weight"),
           Case("a,b,cost\n1,2,\n2,1,0.5\n", "line 2: an empty cell is not a weight"),
           Case("from,to,cost,length\n1,2,3,4\n2,1,5,6\n", "line 1: either 'cost' or 'length'"),
           Case(matrix_file("complex hermitian", "2 2 1\n2 1 0 1\n"), "line 1: complex values"),
       }) {
    CHECK_MESSAGE(rows_of(graph_in_file("graph", odd.first)) == "1>2 2>1", odd.first);
    CHECK_REFUSED(graph_of(odd.first), odd.second);
  }
}

TEST_CASE("what only looks like an edge list is refused") {
  using Case = std::pair<std::string_view, std::string_view>;
  for (const Case& bad : {
           Case("0 1\n0 0\n", "adjacency matrix"),
           Case("1.0e+00 2.0e+00\n3.0e+00 4.0e+00\n", "adjacency matrix"),
           Case("0 2 5\n7 0 3\n4 6 0\n", "adjacency matrix"),
           Case("1 2 3\n2 4 5\n3 5 6\n", "adjacency matrix"),
           Case("0 1 0 0\n0 0 1 0\n1 0 0 1\n0 0 0 0\n", "adjacency matrix"),
           Case("0 2 3 1\n4 0 5 2\n6 7 1 3\n1 2 3 0\n", "adjacency matrix"),
           Case(",0,1,2\n0,0,2,3\n1,4,0,5\n2,6,7,1\n", "adjacency matrix"),
           Case("0,1,2\n0,1,0\n0,0,1\n1,0,0\n", "adjacency matrix"),
           Case(",0,1\n0,0.0,1.0\n1,0.0,0.0\n", "adjacency matrix"),
           Case("\"a\" \"b\" \"c\"\n\"1\" 0 1 0\n\"2\" 0 0 1\n\"3\" 1 0 0\n", "adjacency matrix"),
           Case("3 3 2\n1 2 1.5\n2 3 1.5\n", "line 1: this looks like the numbers of vertices"),
           Case("3 4\n1 2\n2 3\n3 1\n1 3\n", "line 1: this looks like the numbers of vertices"),
           Case("0,7,20\n1,7,3\n2,3,7\n3,3,9\n", "row numbers"),
           Case("V1 V2\n1 7 20\n2 7 3\n", "line 1: the header names 2 columns"),
           Case("0,1,2\n5,6,0.5\n6,7,1.0\n7,5,2.0\n", "pandas' default header"),
           Case("0\t1\t2\n1\t2\t5\n2\t0\t7\n0\t2\t1\n2\t1\t3\n", "pandas' default header"),
           Case("0,1\n5,6\n6,0\n1,5\n", "pandas' default header"),
           Case("0,1\n5,6\n6,7\n", "pandas' default header"),
           Case("0,1\n0,1\n1,2\n2,0\n", "pandas' default header"),
           Case("#REF!\t2\n2\t3\n", "line 1: '#REF! 2' is not an edge"),
           Case("id,to,from\n1,2,3\n2,4,5\nTotal,6,8\n", "line 4: this is a row of totals"),
           Case("id,target\n1,20\n", "does not tell which two columns"),
           Case("id,source,other\n10,7,20\n", "line 1: the header 'id,source,other' does not tell"),
           Case("target,page\n7,20\n", "does not tell which two columns"),
           Case("n,page,link\n5,7,20\n", "does not tell which two columns"),
           Case("from,to,source,target\n1,2,3,4\n", "does not tell which two columns"),
           Case("0 1 2 3\n1 2 3\n2 0 1\n3 0 1\n5 0 1\n", "adjacency list"),
           Case("#x\n# GMT now\n#\n0 1\n1 {}\n", "multiline adjacency list"),
           Case("*Vertices 3\n*Edges\n1 2\n", "Pajek"),
           Case("# 0\n1 5\n# 1\n2 3\n", "LGL"),
           Case("% bip unweighted\n1 1\n", "bipartite"),
           Case("1 2 {'weight': 1\n", "are not closed"),
       }) {
    CHECK_REFUSED(graph_in_file("graph", bad.first), bad.second);
  }
  CHECK_REFUSED(graph_in_file("cut.mtx", "4 4 9\n1 2 1\n"), "put a banner");
}

TEST_CASE("a malformed graph is refused with its line") {
  using Case = std::pair<std::string, std::string_view>;
  for (const Case& bad : {
           Case("# note\n1 2\n3\n", "line 3: '3' has 1 value, but this file's edges have 2"),
           Case("1 2\n1 2 3\n", "line 2: '1 2 3' has 3 values"),
           Case("1 2\n-1 2\n", "line 2: '-1' is not a vertex id"),
           Case("1 2\n1 2.5\n", "line 2: '2.5' is not a vertex id"),
           Case("1 18446744073709551616\n", "line 1: '18446744073709551616' is not a vertex id"),
           Case("1,2\n,2\n", "line 2: an empty cell is not a vertex id"),
           Case("1 2\n\"1 2\n", "line 2: a quote is not closed"),
           Case("1 2\n2 3\r3 4\n", "line 2: a line ends with CR alone"),
           Case("source,target\r\nann,bob\r\n1,2\r\n", "line 2: 'ann' is not a vertex id"),
           Case("a,b\nann,bob\n1,2\n", "line 2: 'ann' is not a vertex id"),
           Case("tag,from,to\n#a,1,2\nb,2,3\n", "line 2: the line could be a comment or an edge"),
           Case("tag,from,to\nb,2,3\n%a,1,2\n", "line 3: the line could be a comment or an edge"),
           Case("1 x\n1 2\n", "line 1: '1 x' is not an edge"),
           Case("1,2\n2 3\n", "line 2: '2 3' has 1 value"),
           Case("% note\n5\n1 2\n", "line 2: '5' is not an edge"),
           Case("ann bob\nbob cy\n", "line 1: 'ann bob' is not an edge"),
           Case("0 1 0 1 1\n", "line 1: the row has 5 values"),
           Case("from to\n1 5 7\n", "line 1: the header names 2 columns, but the first edge has 3"),
           Case("target,source,weight\n1,2\n", "line 1: the header names 3 columns"),
           Case("Title\n%%MatrixMarket matrix coordinate real general\n2 2 1\n1 2 1\n",
                "line 2: a Matrix Market banner must begin"),
           Case("%%MatrixMarket vector array real general\n", "line 1: the Matrix Market banner"),
           Case(matrix_file("real", ""), "has nothing where a graph needs general"),
           Case(matrix_file("real general", ""), "ends before the matrix's sizes"),
           Case(matrix_file("real general", "2 2\n"), "line 2: '2 2' is not the matrix's numbers"),
           Case(matrix_file("real general", "2 3 0\n"), "line 2: a graph needs a square matrix"),
           Case(matrix_file("pattern general", "2 2 1\n0 1\n"), "line 3: the entry (0, 1) is out"),
           Case(matrix_file("pattern general", "2 2 1\n1 3\n"), "line 3: the entry (1, 3) is out"),
           Case(matrix_file("pattern general", "2 2 2\n1 2\n"), "2 entries, but the file has 1"),
           Case(matrix_file("pattern general", "2 2 0\n1 2\n"), "0 entries, but the file has more"),
           Case(matrix_file("pattern symmetric", "2 2 2\n1 2\n2 1\n"), "line 4: a symmetric"),
           Case(matrix_file("pattern general", "9000000000 9000000000 0\n"), "9000000000 vertices"),
           Case(matrix_file("pattern general", "2 2 9000000000\n"), "9000000000 edges"),
       }) {
    CHECK_REFUSED(graph_of(bad.first), bad.second);
  }
}

TEST_CASE("no array of a graph exceeds the limit") {
  const std::string_view text = "1 2\n2 1\n1 2\n1 1\n";
  CHECK(graph_of(text, Neighbors::targets, 16).neighbors.size() == 4);
  CHECK_REFUSED(graph_of(text, Neighbors::targets, 15), "4 edges, but at most 3 fit");
  CHECK_REFUSED(graph_of(text, Neighbors::both, 16), "7 edges");
  CHECK_REFUSED(graph_of("1 2\n3 4\n", Neighbors::targets, 16), "4 vertices, but at most 2 fit");
}

}  // namespace
}  // namespace clyoke::io
