# Writes OUTPUT, which holds every file under FOLDER and GENERATED as a C++ initialiser of name and
# bytes.
set(entries "")
foreach(folder ${FOLDER} ${GENERATED})
  file(GLOB_RECURSE names RELATIVE ${folder} ${folder}/*)
  list(SORT names)
  foreach(name IN LISTS names)
    file(READ ${folder}/${name} hex HEX)
    file(SIZE ${folder}/${name} size)
    string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
    string(APPEND entries "EmbeddedFile{\"${name}\", {\"${escaped}\", ${size}}},\n")
  endforeach()
endforeach()
file(WRITE ${OUTPUT} "${entries}")
