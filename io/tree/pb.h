/* The keys of the records in a .pb tree that are not nodes. The messages are in tree_records.proto. */
#pragma once

#define TS_PB_META_KEY ".tree_meta"
#define TS_PB_PART_KEY "Part_"
