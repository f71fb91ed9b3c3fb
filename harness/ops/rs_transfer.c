/*
 * Moving bytes over rsockets. Each byte follows from its place in the stream, so the receiver
 * checks them: a wrong one reads as EBADMSG, and the end of the stream as ENODATA.
 */
#include "ops/shared/cm_address.h"
#include "ops/rs.h"

#define OP_FAMILY rsocket_family

#define LONGEST_TRANSFER (1 << 17)

KIND(iomap, void *, "map");

CONSTANTS(send_modes, MSG_, DONTWAIT);
CONSTANTS(receive_modes, MSG_, DONTWAIT, PEEK, WAITALL);
CONSTANTS(protections, PROT_, WRITE, NONE);

#define STREAM_BYTE(place) ((place) % 251 + 1)

static unsigned char *fill_from(size_t place, unsigned char *bytes, size_t length)
{
	for (size_t i = 0; i < length; i++)
		bytes[i] = STREAM_BYTE(place + i);
	return bytes;
}

static bool is_filled_from(size_t place, const unsigned char *bytes, size_t length)
{
	for (size_t i = 0; i < length; i++)
		if (bytes[i] != STREAM_BYTE(place + i))
			return false;
	return true;
}

/* Every datagram starts the pattern anew. */
static int count_sent(struct rs *sock, ssize_t count)
{
	if (count < 0)
		return -1;
	sock->sent += sock->is_stream ? count : 0;
	return 0;
}

static int check_received(struct rs *sock, const unsigned char *bytes, ssize_t count, int flags)
{
	size_t place = sock->received;

	if (count <= 0)
		return count ? -1 : fail_with(ENODATA);
	sock->received += sock->is_stream && !(flags & MSG_PEEK) ? count : 0;
	return is_filled_from(place, bytes, count) ? 0 : fail_with(EBADMSG);
}

#define TRANSFER_ROW                                                                        \
	USES(rsocket, sock, .needs = RS_CONNECTED), RANGE(length, 64, 1, LONGEST_TRANSFER), \
		BLOCKS_IF(true), ROW(.weight = 4)
/* Until it is connected a socket has no queues, and the library does not check. */
#define IF_CONNECTED SKIP_IF(!RS_IS(sock, RS_CONNECTED))
#define IF_CONNECTED_STREAM IF_CONNECTED, SKIP_IF(!sock->is_stream)
#define IF_READABLE SKIP_IF(sock->is_stream && !RS_IS(sock, RS_CONNECTED))
/* A datagram has to fit one packet. */
#define IF_IT_FITS SKIP_IF(!sock->is_stream && length > 1024)

OP(rsend, RETURNS(minus_one), TRANSFER_ROW, FLAGS(flags, send_modes, 0), IF_CONNECTED, IF_IT_FITS)
{
	unsigned char bytes[LONGEST_TRANSFER];

	return count_sent(sock,
			  rsend(sock->fd, fill_from(sock->sent, bytes, length), length, flags));
}

OP(rwrite, RETURNS(minus_one), TRANSFER_ROW, IF_CONNECTED, IF_IT_FITS)
{
	unsigned char bytes[LONGEST_TRANSFER];

	return count_sent(sock, rwrite(sock->fd, fill_from(sock->sent, bytes, length), length));
}

OP(rsendto, RETURNS(minus_one), TRANSFER_ROW, FLAGS(flags, send_modes, 0), ADDRESS(addr, none),
   PORT(port, 0), IF_READABLE, SKIP_IF(!sock->is_stream && !addr), IF_IT_FITS)
{
	unsigned char bytes[LONGEST_TRANSFER];

	return count_sent(sock, rsendto(sock->fd, fill_from(sock->sent, bytes, length), length,
					flags, SOCKET_ADDRESS(addr, port), ADDRESS_LENGTH(addr)));
}

static struct iovec *halves(struct iovec parts[2], unsigned char *bytes, size_t length)
{
	parts[0] = (struct iovec){ bytes, length - length / 2 };
	parts[1] = (struct iovec){ bytes + parts[0].iov_len, length / 2 };
	return parts;
}

OP(rwritev, RETURNS(minus_one), TRANSFER_ROW, IF_CONNECTED_STREAM)
{
	unsigned char bytes[LONGEST_TRANSFER];
	struct iovec parts[2];

	halves(parts, fill_from(sock->sent, bytes, length), length);
	return count_sent(sock, rwritev(sock->fd, parts, 2));
}

OP(rsendmsg, RETURNS(minus_one), TRANSFER_ROW, FLAGS(flags, send_modes, 0), IF_CONNECTED_STREAM)
{
	unsigned char bytes[LONGEST_TRANSFER];
	struct iovec parts[2];
	struct msghdr message = { .msg_iov = parts, .msg_iovlen = 2 };

	halves(parts, fill_from(sock->sent, bytes, length), length);
	return count_sent(sock, rsendmsg(sock->fd, &message, flags));
}

OP(rrecv, RETURNS(minus_one), TRANSFER_ROW, FLAGS(flags, receive_modes, 0), IF_READABLE)
{
	unsigned char bytes[LONGEST_TRANSFER];

	return check_received(sock, bytes, rrecv(sock->fd, bytes, length, flags), flags);
}

OP(rread, RETURNS(minus_one), TRANSFER_ROW, IF_READABLE)
{
	unsigned char bytes[LONGEST_TRANSFER];

	return check_received(sock, bytes, rread(sock->fd, bytes, length), 0);
}

OP(rrecvfrom, RETURNS(minus_one), TRANSFER_ROW, FLAGS(flags, receive_modes, 0), IF_READABLE)
{
	unsigned char bytes[LONGEST_TRANSFER];
	struct sockaddr_storage remote;
	socklen_t size = sizeof(remote);
	ssize_t count =
		rrecvfrom(sock->fd, bytes, length, flags, (struct sockaddr *)&remote, &size);

	return check_received(sock, bytes, count, flags);
}

OP(rreadv, RETURNS(minus_one), TRANSFER_ROW, IF_READABLE)
{
	unsigned char bytes[LONGEST_TRANSFER];
	struct iovec parts[2];

	return check_received(sock, bytes, rreadv(sock->fd, halves(parts, bytes, length), 2), 0);
}

OP(rrecvmsg, RETURNS(minus_one), TRANSFER_ROW, IF_READABLE)
{
	unsigned char bytes[LONGEST_TRANSFER];
	struct iovec parts[2];
	struct msghdr message = { .msg_iov = halves(parts, bytes, length), .msg_iovlen = 2 };

	return check_received(sock, bytes, rrecvmsg(sock->fd, &message, 0), 0);
}

/* At offset 0. Closing the socket unmaps it too. */
OP(riomap, RETURNS(minus_one),
   USES(rsocket, sock, .needs = RS_CONNECTED, .sets = RS_MAPPED, .passing = true),
   CHOICE(prot, protections, PROT_WRITE), ATTACHES(iomap), IF_CONNECTED_STREAM,
   ROW(.lender = &rsocket_kind, .weight = 2))
{
	return riomap(sock->fd, sock->mapped, sizeof(sock->mapped), prot, 0, 0) < 0 ? -1 : 0;
}

OP(riowrite, RETURNS(minus_one), USES(rsocket, sock, .needs = RS_CONNECTED),
   RANGE(length, 64, 1, MAPPED_SIZE), FLAGS(flags, send_modes, 0), BLOCKS_IF(true),
   IF_CONNECTED_STREAM, ROW(.weight = 2))
{
	unsigned char bytes[MAPPED_SIZE];
	ssize_t count = (ssize_t)riowrite(sock->fd, fill_from(0, bytes, length), length, 0, flags);

	/* It writes nothing where the peer has mapped nothing. */
	return count ? (int)count : fail_with(ENXIO);
}

/* It checks that the peer has written this many bytes. */
OP(riounmap, RETURNS(minus_one), USES(rsocket, sock, .needs = RS_MAPPED),
   RANGE(written, 0, 0, MAPPED_SIZE), DETACHES(iomap),
   ROW(.flags = OP_ALWAYS_RELEASES, .weight = 2))
{
	if (riounmap(sock->fd, sock->mapped, MAPPED_SIZE))
		return -1;
	return is_filled_from(0, sock->mapped, written) ? 0 : fail_with(EBADMSG);
}
