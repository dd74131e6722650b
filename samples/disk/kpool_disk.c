// SPDX-License-Identifier: GPL-2.0
/*
 * /dev/kpool_disk: a slow disk in RAM, whose requests each block a worker.
 *
 * The pool takes 16 requests and blk-mq has 64 tags, so under load the pool
 * refuses, the driver stops its queue, and the room callback starts it again.
 */
#include <linux/blk-mq.h>
#include <linux/completion.h>
#include <linux/highmem.h>
#include <linux/kpool.h>
#include <linux/module.h>
#include <linux/sizes.h>
#include <linux/spinlock.h>
#include <linux/version.h>
#include <linux/vmalloc.h>

static unsigned int size_mb = 64;
module_param(size_mb, uint, 0444);
MODULE_PARM_DESC(size_mb, "Size of the disk in MiB");

static unsigned int latency_ms = 5;
module_param(latency_ms, uint, 0644);
MODULE_PARM_DESC(latency_ms, "Time that each request takes");

/* Lives in the request, so the I/O path allocates nothing. */
struct disk_cmd {
	struct kpool_task task;
	struct completion aborted;
};

static struct kpool *pool;
static struct gendisk *disk;
static u8 *medium;

/* Keeps the room callback from coming between a refusal and the stop that follows it. */
static DEFINE_SPINLOCK(stop_lock);

static void disk_transfer(struct request *rq)
{
	u8 *at = medium + (blk_rq_pos(rq) << SECTOR_SHIFT);
	struct req_iterator iter;
	struct bio_vec bvec;

	rq_for_each_segment(bvec, rq, iter) {
		if (req_op(rq) == REQ_OP_WRITE)
			memcpy_from_bvec(at, &bvec);
		else
			memcpy_to_bvec(&bvec, at);
		at += bvec.bv_len;
	}
}

static blk_status_t disk_execute(struct request *rq)
{
	switch (req_op(rq)) {
	case REQ_OP_READ:
	case REQ_OP_WRITE:
		disk_transfer(rq);
		return BLK_STS_OK;
	case REQ_OP_FLUSH:
		/* It covers only writes that have completed, so it waits for no other task. */
		return BLK_STS_OK;
	default:
		return BLK_STS_NOTSUPP;
	}
}

static void disk_run(struct kpool_task *task)
{
	struct disk_cmd *cmd = container_of(task, struct disk_cmd, task);
	unsigned long latency = msecs_to_jiffies(READ_ONCE(latency_ms));
	struct request *rq = blk_mq_rq_from_pdu(cmd);

	if (wait_for_completion_io_timeout(&cmd->aborted, latency))
		blk_mq_end_request(rq, BLK_STS_TIMEOUT);
	else
		blk_mq_end_request(rq, disk_execute(rq));
}

/* Once for each tag. A submit may find the tag's last run still returning, and then follows it. */
/* The node is signed by Linux 7.2. */
#if LINUX_VERSION_MAJOR * 100 + LINUX_VERSION_PATCHLEVEL < 702
#define NODE_TYPE unsigned int
#else
#define NODE_TYPE int
#endif

static int disk_init_request(struct blk_mq_tag_set *set, struct request *rq, unsigned int hctx,
			     NODE_TYPE node)
{
	struct disk_cmd *cmd = blk_mq_rq_to_pdu(rq);

	kpool_task_init(&cmd->task, disk_run);
	init_completion(&cmd->aborted);
	return 0;
}

static blk_status_t disk_queue_rq(struct blk_mq_hw_ctx *hctx, const struct blk_mq_queue_data *bd)
{
	struct disk_cmd *cmd = blk_mq_rq_to_pdu(bd->rq);
	int err;

	reinit_completion(&cmd->aborted);
	blk_mq_start_request(bd->rq);

	spin_lock(&stop_lock);
	err = kpool_submit(pool, &cmd->task);
	if (err == -EAGAIN)
		blk_mq_stop_hw_queue(hctx);
	spin_unlock(&stop_lock);

	/*
	 * Not BLK_STS_DEV_RESOURCE: the queue may restart before blk-mq has
	 * taken the request back, and with this status blk-mq looks again.
	 */
	if (err == -EAGAIN)
		return BLK_STS_RESOURCE;
	return err ? BLK_STS_IOERR : BLK_STS_OK;
}

/* Never in an interrupt, because this driver cancels only from process context. */
static void disk_room(struct kpool *unused)
{
	spin_lock(&stop_lock);
	blk_mq_start_stopped_hw_queues(disk->queue, true);
	spin_unlock(&stop_lock);
}

/*
 * Either the cancel removes the task or the task runs, so exactly one side ends
 * the request. blk-mq does not reuse the request while this handler runs.
 */
static enum blk_eh_timer_return disk_timeout(struct request *rq)
{
	struct disk_cmd *cmd = blk_mq_rq_to_pdu(rq);

	if (kpool_task_cancel(&cmd->task)) {
		blk_mq_end_request(rq, BLK_STS_TIMEOUT);
		return BLK_EH_DONE;
	}
	complete(&cmd->aborted);
	return BLK_EH_RESET_TIMER;
}

static const struct blk_mq_ops disk_mq_ops = {
	.init_request	= disk_init_request,
	.queue_rq	= disk_queue_rq,
	.timeout	= disk_timeout,
};

static struct blk_mq_tag_set tag_set = {
	.ops		= &disk_mq_ops,
	.nr_hw_queues	= 1,
	.queue_depth	= 64,
	.cmd_size	= sizeof(struct disk_cmd),
	.numa_node	= NUMA_NO_NODE,
};

static const struct block_device_operations disk_fops = {
	.owner		= THIS_MODULE,
};

static const struct kpool_config disk_pool_config = {
	.core_threads		= 2,
	.max_threads		= 8,
	.queue_capacity		= 8,
	.reclaim_safe		= true,
	.alloc_scope		= KPOOL_SCOPE_NOIO,
	.quiet_rejections	= true,
	.on_room		= disk_room,
};

/* Only a disk with a write cache is sent flushes. Linux 6.11 changed how to say so. */
static struct gendisk *disk_alloc(void)
{
#ifdef BLK_FEAT_WRITE_CACHE
	struct queue_limits limits = { .features = BLK_FEAT_WRITE_CACHE };

	return blk_mq_alloc_disk(&tag_set, &limits, NULL);
#else
	struct gendisk *new = blk_mq_alloc_disk(&tag_set, NULL);

	if (!IS_ERR(new))
		blk_queue_write_cache(new->queue, true, false);
	return new;
#endif
}

static int __init disk_init(void)
{
	int err;

	if (!size_mb || size_mb > totalram_pages() / (SZ_1M / PAGE_SIZE))
		return -EINVAL;
	medium = vzalloc(array_size(size_mb, SZ_1M));
	if (!medium)
		return -ENOMEM;

	err = blk_mq_alloc_tag_set(&tag_set);
	if (err)
		goto free_medium;

	disk = disk_alloc();
	if (IS_ERR(disk)) {
		err = PTR_ERR(disk);
		goto free_tag_set;
	}
	disk->fops = &disk_fops;
	strscpy(disk->disk_name, KBUILD_MODNAME, sizeof(disk->disk_name));
	set_capacity(disk, (sector_t)size_mb * (SZ_1M / SECTOR_SIZE));

	pool = kpool_create("disk", &disk_pool_config);
	if (IS_ERR(pool)) {
		err = PTR_ERR(pool);
		goto free_disk;
	}

	err = add_disk(disk);
	if (err)
		goto destroy_pool;
	return 0;

destroy_pool:
	kpool_destroy(pool);
free_disk:
	put_disk(disk);
free_tag_set:
	blk_mq_free_tag_set(&tag_set);
free_medium:
	vfree(medium);
	return err;
}
module_init(disk_init);

static void __exit disk_exit(void)
{
	/* Requests need the pool until they have drained; the room callback needs the disk. */
	del_gendisk(disk);
	kpool_destroy(pool);
	put_disk(disk);
	blk_mq_free_tag_set(&tag_set);
	vfree(medium);
}
module_exit(disk_exit);

MODULE_DESCRIPTION("kpool sample: a slow blk-mq disk with backpressure");
MODULE_LICENSE("GPL");
