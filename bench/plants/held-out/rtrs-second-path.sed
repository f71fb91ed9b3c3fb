# Each path takes a reference to its session on the server, and only the last one drops it.
# The name and private data of its device leak with it, and can give the title. The server half of
# rtrs-kobject-name leaks from the same callers, so the calls must be able to make a second path.
# fix: RDMA/rtrs-srv: Fix memory leak when having multiple sessions
# report: objects from (get_or_create_srv|rtrs_rdma_connect|rtrs_srv_(rdma_cm_handler|create_path_files)) pile up
# calls: paths=2|add_path|rtrs_clt_reconnect|rtrs_(clt|srv)_disconnect
# file: drivers/infiniband/ulp/rtrs/rtrs-srv-sysfs.c
# lines: -1 +0
/^rtrs_srv_destroy_once_sysfs_root_folders/,/^\}/ {
	/\} else \{/,/^\t\}/ {
		/put_device/d
	}
}
