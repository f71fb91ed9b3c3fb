# Each change of a neighbour initializes the id's work again, even while that is queued.
# The queue then ends in nothing, or runs in a circle.
# fix: RDMA/cma: Fix workqueue crash in cma_netevent_work_handler
# report: (fault|NULL|null-ptr|list|WARNING).* in (cma_netevent_callback|process_one_work|move_linked_works|assign_work)$|^list corruption in (queue_req|rxe_sched_task)$|^the guest stops answering
# calls: neighbour_flap
# file: drivers/infiniband/core/cma.c
# lines: -1 +1
/INIT_WORK\(&id_priv->id.net_work/d
/^\t\tcma_id_get\(current_id\);/i\		INIT_WORK(&current_id->id.net_work, cma_netevent_work_handler);
