// Detour behind a C interface: on polygons that it is given, or on those that Recast bakes.

#include <cmath>
#include <vector>

#include <DetourCommon.h>
#include <DetourNavMeshBuilder.h>
#include <DetourNavMeshQuery.h>
#include <Recast.h>

namespace {

const int MOST_STEPS = 2048;
const int CORNERS = 6;

dtNavMeshQuery* finish(dtNavMeshCreateParams& params) {
    std::vector<unsigned short> flags(params.polyCount, 1);
    std::vector<unsigned char> areas(params.polyCount, 0);
    params.polyFlags = flags.data();
    params.polyAreas = areas.data();
    params.nvp = CORNERS;
    params.walkableHeight = 1.8f;
    params.walkableRadius = 0.3f;
    params.walkableClimb = 0.35f;
    params.buildBvTree = true;
    unsigned char* data;
    int size;
    if (!dtCreateNavMeshData(&params, &data, &size)) return nullptr;
    dtNavMesh* mesh = dtAllocNavMesh();
    mesh->init(data, size, DT_TILE_FREE_DATA);
    dtNavMeshQuery* query = dtAllocNavMeshQuery();
    query->init(mesh, rcMin(params.polyCount * 2, 65535));
    return query;
}

}  // namespace

// Vertices are in cells from `low`. Each polygon is six corners and then six neighbours.
extern "C" dtNavMeshQuery* detour_from_polygons(const unsigned short* vertices, int vertex_count,
                                                const unsigned short* polygons, int polygon_count, const float* low,
                                                const float* high, float cell) {
    dtNavMeshCreateParams params = {};
    params.verts = vertices;
    params.vertCount = vertex_count;
    params.polys = polygons;
    params.polyCount = polygon_count;
    dtVcopy(params.bmin, low);
    dtVcopy(params.bmax, high);
    params.cs = params.ch = cell;
    return finish(params);
}

// With cells of half the radius, the coarsest that Recast's manual advises, and otherwise its demo's settings.
extern "C" dtNavMeshQuery* detour_from_triangles(const float* points, int point_count, const int* triangles,
                                                 int triangle_count) {
    const float cell = 0.15f, rise = 0.05f;
    const int height = 36, climb = 7, radius = 2;
    rcContext context(false);
    dtNavMeshCreateParams params = {};
    int width, depth;
    rcCalcBounds(points, point_count, params.bmin, params.bmax);
    rcCalcGridSize(params.bmin, params.bmax, cell, &width, &depth);

    rcHeightfield* solid = rcAllocHeightfield();
    rcCreateHeightfield(&context, *solid, width, depth, params.bmin, params.bmax, cell, rise);
    std::vector<unsigned char> walkable(triangle_count, 0);
    rcMarkWalkableTriangles(&context, 45.0f, points, point_count, triangles, triangle_count, walkable.data());
    rcRasterizeTriangles(&context, points, point_count, triangles, walkable.data(), triangle_count, *solid, climb);
    rcFilterLowHangingWalkableObstacles(&context, climb, *solid);
    rcFilterLedgeSpans(&context, height, climb, *solid);
    rcFilterWalkableLowHeightSpans(&context, height, *solid);

    rcCompactHeightfield* open = rcAllocCompactHeightfield();
    rcBuildCompactHeightfield(&context, height, climb, *solid, *open);
    rcErodeWalkableArea(&context, radius, *open);
    rcBuildDistanceField(&context, *open);
    rcBuildRegions(&context, *open, 0, 8 * 8, 20 * 20);
    rcContourSet* contours = rcAllocContourSet();
    rcBuildContours(&context, *open, 1.3f, int(12.0f / cell), *contours);
    rcPolyMesh* mesh = rcAllocPolyMesh();
    rcBuildPolyMesh(&context, *contours, CORNERS, *mesh);
    rcPolyMeshDetail* detail = rcAllocPolyMeshDetail();
    rcBuildPolyMeshDetail(&context, *mesh, *open, 6 * cell, 4 * rise, *detail);

    params.verts = mesh->verts;
    params.vertCount = mesh->nverts;
    params.polys = mesh->polys;
    params.polyCount = mesh->npolys;
    params.detailMeshes = detail->meshes;
    params.detailVerts = detail->verts;
    params.detailVertsCount = detail->nverts;
    params.detailTris = detail->tris;
    params.detailTriCount = detail->ntris;
    params.cs = cell;
    params.ch = rise;
    return finish(params);
}

// The length of the path as seen from above; negative if there is none.
extern "C" float detour_path(dtNavMeshQuery* query, const float* from, const float* to) {
    static dtPolyRef steps[MOST_STEPS];
    static float corners[MOST_STEPS * 3];
    static const dtQueryFilter filter;
    const float reach[3] = {0.75f, 0.9f, 0.75f};
    dtPolyRef first = 0, last = 0;
    float start[3], end[3];
    int step_count = 0, corner_count = 0;
    query->findNearestPoly(from, reach, &filter, &first, start);
    query->findNearestPoly(to, reach, &filter, &last, end);
    if (!first || !last) return -1;
    query->findPath(first, last, start, end, &filter, steps, &step_count, MOST_STEPS);
    if (step_count == 0 || steps[step_count - 1] != last) return -1;
    query->findStraightPath(start, end, steps, step_count, corners, nullptr, nullptr, &corner_count, MOST_STEPS);
    float length = 0;
    for (int at = 1; at < corner_count; at++) length += dtVdist2D(&corners[at * 3 - 3], &corners[at * 3]);
    return length;
}
