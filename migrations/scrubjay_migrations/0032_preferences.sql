-- What people set for themselves in chat: their language, and leave that may be booked ahead.

-- Apart from `people`, since it follows what a person writes, which is nothing to audit.
create table languages (
    person_id bigint primary key references people,
    language text not null check (length(language) <= 20),
    chosen boolean not null
);
alter table languages enable row level security;
create policy own on languages to scrubjay_gateway using (person_id = (select current_person()));
grant select, insert, update, delete on languages to scrubjay_gateway;

alter table people add away_from timestamptz;
create index people_stand_ins on people (stand_in_id) where stand_in_id is not null;

create function is_away(person people) returns boolean
language sql stable
return (person.away_until > clock() and coalesce(person.away_from <= clock(), true)) is true;

create or replace function on_duty(person bigint) returns bigint
language plpgsql stable set search_path from current as $$
declare
    candidate people;
begin
    -- Bounded, since two people may name each other.
    for hop in 1..5 loop
        select * into candidate from people where id = person;
        if not is_away(candidate) then
            return person;
        end if;
        person := candidate.stand_in_id;
    end loop;
    return null;
end $$;

create or replace function may_act(b blockers, person bigint) returns boolean
language plpgsql stable set search_path from current as $$
declare
    named bigint[];
begin
    if not exists (select from memberships where person_id = person and membership <> 'gone') then
        return false;
    elsif person in (b.owner_id, b.holder_id) then
        return true;
    end if;
    named := array[b.owner_id, b.holder_id]
             || array(select person_id from chain_of(b.agent_id, b.scope_id))
             || array(select person_id from admins);
    return (person = any(named)) is true or exists (
        select from people where id = any(named) and is_away(people) and on_duty(id) = person);
end $$;

create or replace view access with (security_invoker = true) as
select m.person_id, held.scope_id, held.role, held.as_admin
from memberships as m, lateral (
    select scope_id, role, false from grants where person_id = m.person_id and membership <> 'gone'
    union all
    select scope_id, role, false from followers join followed_groups on id = group_id
    where person_id = m.person_id and membership = 'member'
    union all
    select id, 'contributor', false from scopes where name = 'system' and membership = 'member'
    union all
    select id, 'approver', false from scopes where person_id = m.person_id and membership = 'member'
    union all
    select id, 'approver', true from scopes
    where m.admin and membership = 'member' and kind <> 'private' and (kind <> 'channel' or id in (
        select scope_id from followers join followed_groups as g on g.id = group_id
        where followers.person_id = m.person_id))
    union all
    -- A stand-in approves for whoever is away, but only where they could read already.
    select theirs.scope_id, theirs.role, false
    from people as away join grants as theirs on theirs.person_id = away.id
    where away.stand_in_id = m.person_id and m.membership = 'member' and theirs.role = 'approver'
      and away.away_until > clock() and coalesce(away.away_from <= clock(), true)
      and exists (select from memberships as a where a.person_id = away.id and a.membership = 'member')
      and theirs.scope_id in (
          select id from scopes where name = 'system'
          union all select scope_id from grants where person_id = m.person_id
          union all select scope_id from followers join followed_groups on id = group_id
                    where person_id = m.person_id)
) as held (scope_id, role, as_admin);

-- Those who are away are left out, unless there is nobody else.
create or replace function approvers_of(scope bigint) returns table (person_id bigint, as_admin boolean)
language plpgsql stable set search_path from current as $$
declare
    candidate people;
    with_away boolean;
    anyone boolean := false;
begin
    foreach with_away in array array[false, true] loop
        for candidate in
            with granted as (
                select g.person_id as id from grants as g where scope_id = scope and role = 'approver')
            select * from people where id = any(array(
                select id from granted
                union select stand_in_id from people join granted using (id)
                union select s.person_id from scopes as s where id = scope
                union select id from people where admin))
        loop
            continue when is_away(candidate) and not with_away;
            return query select distinct a.person_id, a.as_admin from access as a
                         where a.person_id = candidate.id and scope_id = scope and role = 'approver';
            anyone := anyone or found;
        end loop;
        exit when anyone;
    end loop;
end $$;

create function own_preferences() returns jsonb
language sql stable security definer set search_path from current
return (
    select jsonb_build_object(
        'time_zone', time_zone, 'language', language, 'language_chosen', chosen is true,
        'quiet_from', quiet_from, 'quiet_until', quiet_until, 'away_from', away_from,
        'away_until', away_until, 'stand_in_id', stand_in_id, 'stand_in', name_of(stand_in_id))
    from people left join languages on person_id = id where id = current_person());

-- By a whole name or, failing that, a first name.
create function member_called(called text) returns bigint
language plpgsql stable security definer set search_path from current as $$
declare
    matches bigint[];
begin
    if not exists (select from memberships where person_id = current_person() and membership = 'member') then
        perform refuse(403, 'An admin has to name the stand-in of a guest.');
    end if;
    matches := array(
        select id from people join memberships on person_id = id
        where membership = 'member' and id <> current_person()
          and lower(called) in (lower(name), lower(display_name), lower(split_part(display_name, ' ', 1)))
        order by lower(called) in (lower(name), lower(display_name)) is not true
        fetch first 1 row with ties);
    if cardinality(matches) <> 1 then
        perform refuse(400, format('I need exactly one other member called "%s", and found %s.',
                                   called, cardinality(matches)));
    end if;
    return matches[1];
end $$;

drop function set_own_absence, own_time_zone;
create function set_own_absence(leaves timestamptz, back timestamptz, cover bigint) returns void
language plpgsql security definer set search_path from current as $$
begin
    if current_person() is null then
        perform refuse(403, 'I do not know you as one of this team.');
    elsif cover is not null and not exists (
        select from memberships where person_id = current_person() and membership = 'member'
    ) then
        perform refuse(403, 'An admin has to name the stand-in of a guest.');
    elsif cover is not null and not exists (
        select from memberships
        where person_id = cover and person_id <> current_person() and membership = 'member'
    ) then
        perform refuse(400, 'A stand-in has to be another member of the team.');
    end if;
    update people set away_from = leaves, away_until = back, stand_in_id = cover
    where id = current_person();
end $$;

-- A card may be owed to the thread where its matter began.
alter table deliveries add thread text;

create function locale_of(d deliveries) returns jsonb
language sql stable
return (
    select jsonb_build_object('time_zone', time_zone, 'language', language)
    from coalesce(d.person_id, (select to_id from errands where id = d.errand_id)) as reader
    left join people on id = reader left join languages on person_id = reader);

create or replace function lease_delivery() returns jsonb
language plpgsql security definer set search_path from current as $$
declare
    d deliveries;
    allowed boolean;
    cause text;
    review jsonb := '{"proposal": null, "hints": [], "proposals": 0, "errand": null}';
begin
    perform pg_advisory_xact_lock(hashtext('lease'));
    loop
        select * into d from deliveries as due
        where due_at <= clock() and not exists (
            select from deliveries
            where (route, address) = (due.route, due.address) and leased_until > clock())
        order by due_at limit 1 for no key update skip locked;
        if not found then
            return null;
        end if;
        -- Access is judged when the card goes out, not when it was queued.
        allowed := d.person_id is null or may_receive(d);
        cause := case
            when d.person_id is not null and not exists (
                     select from routes
                     where (person_id, route, address) = (d.person_id, d.route, d.address))
                 or d.status = 'pending' and not allowed
            then 'the person may no longer receive this'
            when d.status = 'pending' and d.attempts - d.failures >= 8
            then 'every attempt to send it was cut short' end;
        exit when cause is null;
        update deliveries set due_at = null where id = d.id;
        perform abandon_delivery(d.id, cause);
    end loop;

    if d.digest and d.attempts = 0 then
        update deliveries set carried_by = d.id, due_at = null
        where id in (
            select id from deliveries
            where (route, address, with_content) = (d.route, d.address, d.with_content)
              and person_id is not distinct from d.person_id and id <> d.id
              and digest and status = 'pending' and attempts = 0
              and (version_id is null) = (d.version_id is null)
              and due_at <= clock() + interval '1 minute'
            limit 1000 for no key update skip locked);
    end if;
    update deliveries
    set attempts = attempts + 1, leased_until = clock() + interval '1 minute',
        owed_at = coalesce(owed_at, due_at)
    where id = d.id returning * into d;
    -- It costs several times all the rest, and every other sender is waiting for the lock.
    if d.blocker_id is null then
        d.with_content := allowed and d.with_content and not exists (
            select from identities
            where (person_id, route, address) = (d.person_id, d.route, d.address) and not with_content);
        if d.with_content then
            review := review_in(d);
        end if;
    end if;
    return to_jsonb(d) || jsonb_build_object(
        'person', (select name from people where id = d.person_id),
        'secret', (select secret from identities
                   where (person_id, route, address) = (d.person_id, d.route, d.address)
                     and route = 'webhook'),
        'blockers', blockers_in(d)) || locale_of(d) || review;
end $$;

create function captured_into(channel_id text) returns text
language sql stable security definer set search_path from current
return (select scopes.name from captures join scopes on scopes.id = scope_id
        where (platform, channel) = (setting('platform'), channel_id));

create table auto_answers (
    platform text,
    channel text,
    primary key (platform, channel)
);
alter table auto_answers enable row level security;
create policy own on auto_answers for select to scrubjay_gateway using (platform = setting('platform'));
create policy managed on auto_answers to scrubjay_gateway using ((select managing()));
grant select, insert, delete on auto_answers to scrubjay_gateway;
create trigger audited after insert or delete on auto_answers
for each row execute function audit_change();

grant execute on function own_preferences, member_called, set_own_absence, captured_into
to scrubjay_gateway;
