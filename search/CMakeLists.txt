nas_folder(search USES nas_tlbo nas_oracle SOURCES budget.c fields.c finals.c ladder.c loop.c promise.c search.c start.c)
