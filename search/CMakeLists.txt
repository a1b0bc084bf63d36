nas_folder(search USES nas_tlbo nas_oracle SOURCES budget.c finals.c search.c start.c)
